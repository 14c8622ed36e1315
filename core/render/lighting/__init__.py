"""The lit picture: materials shaded under one fixed rig, and how different two such pictures look."""
