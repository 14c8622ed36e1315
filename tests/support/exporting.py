"""Short ways to export in tests."""

import json

from building import save_png
from mipscope.core.base.tasks import drain
from mipscope.core.export.settings import ExportSettings
from mipscope.core.export.shipment import Order
from mipscope.core.export.source import loose_source
from mipscope.core.jobs.export import export


def export_file(path, **settings):
    """Return the first file written."""
    result = drain(export([Order(loose_source(path), ExportSettings(**settings))], path.parent / "out"))
    assert not result.failures, result.failures
    return path.parent / "out" / (result.written + result.unchanged)[0]["files"][0]


def export_pixels(folder, pixels, **settings):
    return export_file(save_png(folder / "image.png", pixels), **settings)


def manifest(folder):
    return {
        entry["name"]: entry for entry in json.loads((folder / "mipscope-manifest.json").read_text("utf-8"))["outputs"]
    }
