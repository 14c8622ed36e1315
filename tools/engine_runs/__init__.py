"""Godot and three.js, run without a screen, for the tests and the benchmark."""
