"""`mipscope render`."""

from argparse import Namespace
from pathlib import Path

from ...core.base.tasks import Job
from ...core.base.words import counted
from ...core.export.preview import previews_of
from ...core.export.rules import read_rules
from ...core.export.settings import AUTO, ExportSettings
from ...core.jobs.needs import extras_for
from ...core.jobs.render import render_shot
from ...core.present.catalog import COMPARISONS, check_overlays
from ...core.scene.snapshot import Shot
from ...operators.scene.sources import SourceFinder
from .arguments import settings_from, shading_from
from .console import DONE, say
from .views import for_each_view


def run(arguments: Namespace) -> int:
    check_overlays(arguments.overlay)
    shading, rules = shading_from(arguments), read_rules(arguments.rules)
    export = settings_from(arguments, ExportSettings, format=arguments.compress or AUTO)
    finder = SourceFinder()

    def render(shot: Shot, folder: Path) -> Job[list[str]]:
        if arguments.compress or COMPARISONS.intersection(arguments.overlay):
            swaps = previews_of(finder.of_materials(shot.snapshot.materials, rules), export)
            shot = shot._replace(snapshot=shot.snapshot.with_textures(dict(swaps)))
        summary = yield from render_shot(shot, arguments.overlay, shading, folder, arguments.raw)
        return summary["problems"] + ([] if summary["pixels"] else [f'Camera "{shot.camera.name}" sees no mesh'])

    count = for_each_view(arguments, extras_for(arguments.overlay, shading), render)
    say(f"Wrote {', '.join(arguments.overlay)} for {counted(count, 'view')} to {arguments.out}")
    return DONE
