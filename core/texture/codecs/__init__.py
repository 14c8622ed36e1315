"""Block formats, and the libraries that encode and decode them."""
