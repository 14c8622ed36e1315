"""Scenes for teaching. This is the code that creates Blender data."""
