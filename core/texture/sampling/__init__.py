"""The texture unit: from coordinates and derivatives to filtered color.

Read `plain.py` first: it samples one pixel. The kernels do the same for many at once. `footprint.py` picks the
level, `filtering.py` places the taps, and `bilinear.py` reads them from the layout of `texels.py`, or for an alpha test
from that of `masks.py`.
"""
