"""Short ways to export in tests."""

import json

import numpy as np
from building import flat, save_blend, save_png
from mipscope.core.base.tasks import drain
from mipscope.core.export.loose import loose_source
from mipscope.core.export.settings import ExportSettings
from mipscope.core.jobs.export import export
from PIL import Image, ImageDraw


def export_file(path, **settings):
    """Return the first file written."""
    result = drain(export([loose_source(path)], ExportSettings(**settings), path.parent / "out"))
    assert not result.failures, result.failures
    return path.parent / "out" / (result.written + result.unchanged)[0]["files"][0]


def export_pixels(folder, pixels, **settings):
    return export_file(save_png(folder / "image.png", pixels), **settings)


def manifest(folder):
    return {
        entry["name"]: entry for entry in json.loads((folder / "mipscope-manifest.json").read_text("utf-8"))["outputs"]
    }


def export_scene(cli, folder, *options):
    """Export the open scene to `folder`/out, and return the manifest's entries by name."""
    code, _, said = cli("export", save_blend(folder / "scene.blend"), "--out", folder / "out", *options)
    assert code == 0, said
    return manifest(folder / "out")


def blades(seed, share=0.25):
    """Green, with hard and thin blades in its alpha."""
    rng, image = np.random.default_rng(seed), Image.new("L", (256, 256))
    while np.mean(image) < share * 256:
        x, y = rng.uniform(0, 256, 2)
        ImageDraw.Draw(image).line((x, y, x + rng.normal(0, 15), y + rng.uniform(20, 90)), 255, int(rng.integers(1, 3)))
    return np.dstack([flat((40, 160, 30), 256), image])
