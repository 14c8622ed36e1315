"""The inputs of a material that an image can feed. Importing this module loads no numpy."""

SLOTS = {
    "base-color": "Base Color",
    "normal": "Normal",
    "roughness": "Roughness",
    "metallic": "Metallic",
    "occlusion": "Occlusion",
    "emission": "Emission",
    "tint": "Tint",
    "alpha": "Alpha",
    "displacement": "Displacement",
    "other": "Other",
}
COLOR_SLOTS = frozenset({"base-color", "emission", "tint"})

RED, GREEN, BLUE, ALPHA = range(4)
CHANNEL_NAMES = "red", "green", "blue", "alpha"
