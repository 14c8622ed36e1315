"""Procedural checkers and their filter widths (GPU Gems, chapter 25). One unit is one square."""
