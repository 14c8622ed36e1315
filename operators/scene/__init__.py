"""The only code that reads Blender's data. It changes nothing, and returns the records of `core.scene`."""
