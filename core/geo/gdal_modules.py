"""GDAL's modules `gdal`, `ogr` and `osr`, which the Python interface can do without.

Where GDAL is not installed, `gdal` and `ogr` are None, and pyproj stands in for `osr`.
"""

try:
    from osgeo import gdal, ogr, osr
except ImportError:
    from . import osr_by_pyproj as osr

    gdal = ogr = None

__all__ = ["gdal", "ogr", "osr"]
