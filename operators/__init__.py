"""The layer that talks to Blender: it gathers data, runs a job of the core, and reports."""
