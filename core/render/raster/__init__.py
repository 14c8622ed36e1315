"""A rasterizer that follows a GPU's rules. `frame.py` drives its stages:

`draws.py` picks the instances in view, and `project.py` puts their triangles on the screen. In each tile, `scan.py`
turns them into runs of pixels, and `opaque.py` and `see_through.py` find each pixel's nearest. `runs.py` groups the
pixels by material, and `derive.py` gives them coordinates and derivatives.
"""
