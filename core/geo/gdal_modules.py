"""GDAL's modules, where there are any. The Python interface does without them."""

try:
    from osgeo import gdal, ogr, osr
except ImportError:
    from . import osr_by_pyproj as osr

    gdal = ogr = None

__all__ = ["gdal", "ogr", "osr"]
