"""What a material does with the pixels that the rasterizer gives it."""
