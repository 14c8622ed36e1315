"""The screens that a scene can be judged for."""

from typing import NamedTuple


class Screen(NamedTuple):
    label: str
    description: str
    size: tuple[int, int] | None = None  # none if it comes from Blender
    max_anisotropy: int = 16
    bias: float = 0.0


SCREENS = {
    "1080p": Screen("1080p", "A 1920×1080 screen with 16× anisotropy", (1920, 1080)),
    "1440p": Screen("1440p", "A 2560×1440 screen with 16× anisotropy", (2560, 1440)),
    "4k": Screen("4K", "A 3840×2160 screen with 16× anisotropy", (3840, 2160)),
    "phone": Screen("Phone", "A 1560×720 game buffer with 4× anisotropy", (1560, 720), 4),
    "scene": Screen("Scene", "The scene's render resolution"),
    "viewport": Screen("Viewport", "The pixels of this window"),
    # Eevee scales its derivatives by 1/1.5.
    "eevee": Screen("Match Eevee", "The scene's resolution, with Eevee's anisotropy and bias", None, 2, -0.585),
}


def fitted(width: float, height: float, long_side: int) -> tuple[int, int]:
    """A size of the same shape with this long side."""
    scale = long_side / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))
