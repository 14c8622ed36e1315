"""Mip chains and the filters that make them."""
