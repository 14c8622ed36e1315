"""The texture unit: from coordinates and derivatives to filtered color."""
