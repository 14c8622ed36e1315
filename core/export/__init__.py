"""From a source image and its use in materials to the file that an engine loads."""
