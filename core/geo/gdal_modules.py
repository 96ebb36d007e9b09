"""GDAL's modules, or None for each where it is absent. The Python interface does without them."""

try:
    from osgeo import gdal, ogr, osr
except ImportError:
    gdal = ogr = osr = None

__all__ = ["gdal", "ogr", "osr"]
