"""The records that describe a scene at one moment, free of Blender."""
