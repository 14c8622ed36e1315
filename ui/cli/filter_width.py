"""`mipscope bake filter-width`."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from ...core.base.tasks import Job
from ...core.jobs.bake import bake_widths
from ...core.present.plate import plate
from ...core.render.settings import WidthBake
from ...core.scene.checker import virtual_checker
from ...core.scene.material import Extras
from ...core.scene.snapshot import Shot
from ...core.texture.image_files import write_exr, write_png
from .arguments import settings_from, shading_from
from .console import DONE, say
from .views import for_each_view


def run(arguments: Namespace) -> int:
    shading, settings = shading_from(arguments), settings_from(arguments, WidthBake)

    def bake(shot: Shot, folder: Path) -> Job[list[str]]:
        baked = yield from bake_widths(shot, shading, settings)
        write_png(folder / "filter-width.png", np.asarray(plate(baked.picture(), shading)))
        if arguments.raw:
            write_exr(folder / "filter-width.exr", baked.widths)
        return baked.notes + shot.snapshot.all_problems()

    for_each_view(arguments, Extras(virtual_checker(shading.uv_map, shading.checker_squares)), bake)
    say(f"Wrote the filter widths to {arguments.out}")
    return DONE
