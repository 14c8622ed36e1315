"""Unpacks the Draco and meshopt geometry of a glTF file, which many builds of Blender cannot import."""
