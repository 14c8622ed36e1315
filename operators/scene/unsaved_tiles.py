"""Gets at UDIM tiles that are only in memory. `Image.pixels` gives the first alone, so Blender saves copies of them."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy


@contextlib.contextmanager
def _lossless_scene(is_float: bool) -> Iterator[Any]:
    """A scene outside the user's file, whose output settings store bytes as sRGB and floats as they are."""
    with bpy.data.temp_data() as data:
        scene = data.scenes.new("Tiles")
        scene.view_settings.view_transform = "Standard"
        output = scene.render.image_settings
        if is_float:
            output.file_format, output.color_depth, output.exr_codec = "OPEN_EXR", "32", "NONE"
        else:
            output.file_format, output.color_depth, output.compression = "PNG", "8", 0
        output.color_mode = "RGBA"
        yield scene


def tile_copies(image: Any) -> dict[int, bytes]:
    """Return each tile as a PNG or EXR file, by its number. The image stays as it is, and unsaved."""
    with tempfile.TemporaryDirectory() as folder, _lossless_scene(image.is_float) as scene:
        # Once every tile is written, Blender marks the generated ones as files, which would lose them at the next
        # load. So a last tile is lent to the image, which fails because a folder has its name.
        last = image.tiles.new(max(tile.number for tile in image.tiles) + 1)
        try:
            Path(folder, f"{last.number}.tile").mkdir()
            with contextlib.suppress(RuntimeError):
                image.save_render(str(Path(folder, "<UDIM>.tile")), scene=scene)
        finally:
            image.tiles.remove(last)
        return {int(path.stem): path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
