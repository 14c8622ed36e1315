"""From triangles to visible pixels, and from those to coordinates and derivatives."""
