"""The per-pixel quantities that Mipscope shows, and their colors."""
