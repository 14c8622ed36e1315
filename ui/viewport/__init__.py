"""Live overlays in the 3D View. Only `hooks` and `tools` may be imported before the kernels are ready."""
