"""The chapter's experiment: one thing is varied at a time, and each of its predictions is put to the figures."""

from dataclasses import replace

import numpy as np

from ..base.tasks import Job, nth
from ..present.experiment import Experiment, Outcome
from ..render.checker.contract import FilterMap
from ..render.checker.filter_map import ABOVE, BELOW
from ..render.checker.shader_source import cost_of, shader_source
from ..render.measures import shimmer
from ..render.settings import CHECKERS, Shading
from ..render.shading.checker_surface import CheckerSurface
from ..render.shading.difference import color_difference
from ..render.shading.surface import Surface
from ..render.shading.visibility import see
from ..render.shading.visit import chosen_nodes, pieces_of, visit
from ..render.tally import Tally
from ..render.trials import TRIALS, VIEWS, Trial, floor_of
from ..scene.camera import look_at
from ..texture.formats import FORMATS
from ..texture.sampling.settings import Sampler

SIZE = 192, 120
METHODS = "point", "derivatives", "filter-map"
MOVING_FRAMES = 4


def _measure(surface: Surface) -> list[Tally]:
    assert isinstance(surface, CheckerSurface)
    widths, clamp = surface.widths, surface.widths.from_map.clamp
    tried = [
        replace(surface, shading=replace(surface.shading, sampler=Sampler(checker_filter=each))) for each in METHODS
    ]
    errors = [color_difference(each.filtered, surface.reference, True) for each in tried]
    gap = np.abs(np.log2(widths.from_map.width / widths.largest))
    is_clamped = (clamp == BELOW) | (clamp == ABOVE)
    figures = np.log2(widths.largest), gap, is_clamped.astype(float), *errors, *map(shimmer, tried)
    return [Tally.of(each) for each in figures]


def _run(trial: Trial) -> Job[Outcome]:
    shading = Shading(
        texture="checker",
        map_size=trial.map_size,
        map_format=trial.map_format,
        map_fallback=trial.map_fallback,
        prefilter=trial.prefilter,
    )
    snapshot, parts = floor_of(trial), []
    for number in range(MOVING_FRAMES if trial.speed else 1):
        eye, target = np.array(VIEWS[trial.view]) + np.array([0, number * trial.speed, 0])
        frame = yield from see(snapshot, look_at("", SIZE, eye, target, 1.24, 500).clipped(0.01, 500), shading)
        parts += yield from visit(
            "Measuring", frame, pieces_of(frame, chosen_nodes(frame, shading, CHECKERS)), shading, _measure
        )
    width, gap, clamped, *rest = (Tally.joined(each).mean for each in zip(*parts, strict=True))
    size = int(trial.map_size)
    operations, lookups = cost_of(shader_source(FilterMap(size).as_json(), "glsl"), "filterMapWidth")
    costs = (operations, lookups) if trial.map_fallback else (2, 1)  # a multiply and exp2 on one lookup
    errors = dict(zip(METHODS, rest[: len(METHODS)], strict=True))
    aliasing = dict(zip(METHODS, rest[len(METHODS) :], strict=True))
    return Outcome(width, gap, clamped, errors, aliasing, *costs, FORMATS[trial.map_format].chain_bytes(size, size))


def run_experiment() -> Job[Experiment]:
    outcomes = {}
    for index, (name, trial) in enumerate(TRIALS.items()):
        outcomes[name] = yield from nth(_run(trial), index, len(TRIALS), name)
    return Experiment(outcomes)
