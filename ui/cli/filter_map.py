"""`mipscope bake filter-map`."""

from argparse import Namespace

from ...core.jobs.bake import bake_filter_map
from ...core.render.checker.contract import FilterMap
from .arguments import settings_from
from .console import DONE, run_job, say


def run(arguments: Namespace) -> int:
    paths = run_job(bake_filter_map(settings_from(arguments, FilterMap), arguments.out))
    say(f"Wrote {paths[0]}, and beside it {', '.join(path.name for path in paths[1:])}")
    return DONE
