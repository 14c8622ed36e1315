"""How small and how compressed each texture can be: measured in one pass over the views, proven in a second."""
