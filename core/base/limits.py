"""The largest inputs we take. Each is checked before anything of that size is allocated."""

from .errors import InputError

MAX_IMAGE_SIDE = 32768
MAX_IMAGE_TEXELS = 32768 * 16384
MAX_VIEW_SIDE = 16384
MAX_VIEW_PIXELS = 16384 * 8192
MAX_TRIANGLES_IN_VIEW = 2**31 - 1
MAX_NODE_DEPTH = 128
MAX_FRAMES = 100_000


def check_image_size(name: str, width: int, height: int) -> None:
    _check_size(name, width, height, MAX_IMAGE_SIDE, MAX_IMAGE_TEXELS)


def check_view_size(width: int, height: int) -> None:
    _check_size("The view", width, height, MAX_VIEW_SIDE, MAX_VIEW_PIXELS)


def _check_size(name: str, width: int, height: int, max_side: int, max_area: int) -> None:
    if not (0 < width <= max_side and 0 < height <= max_side and width * height <= max_area):
        raise InputError(
            f"{name} is {width}×{height}. Use sides from 1 to {max_side}, "
            f"and no more area than {max_side}×{max_area // max_side}"
        )
