"""A rasterizer that follows a GPU's rules. `frame.py` drives its stages:

`draws.py` picks the instances in view, `project.py` puts their triangles on the screen, `fill.py` finds each pixel's
nearest triangle, `runs.py` groups the pixels by material, and `derive.py` gives them coordinates and derivatives.
"""
