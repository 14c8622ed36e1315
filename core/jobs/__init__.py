"""Whole tasks: snapshots and settings in, results out. Each is a generator; see `core.base.tasks`."""
