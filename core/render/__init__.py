"""A scene through a camera: which pixel shows what, and the quantity of each overlay there."""
