"""The chapter's experiment: one thing is varied at a time, and each of its predictions is put to the figures."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..base.tasks import Job, nth
from ..present.columns import columns
from ..render.checker.contract import FilterMap
from ..render.checker.filter_map import decoded_values, stored_map
from ..render.checker.shader_source import cost_of, shader_source
from ..render.measures import shimmer
from ..render.settings import CHECKERS, Shading
from ..render.shading.checker_surface import CheckerSurface
from ..render.shading.difference import color_difference
from ..render.shading.surface import Surface
from ..render.shading.visibility import see
from ..render.shading.visit import chosen_nodes, pieces_of, visit
from ..render.tally import Tally
from ..scene.camera import look_at
from ..scene.checker import virtual_checker
from ..scene.material import Material
from ..scene.meshes import Mesh
from ..scene.snapshot import Snapshot
from ..texture.formats import FORMATS
from ..texture.sampling.settings import Sampler

SIZE = 192, 120
METHODS = "point", "derivatives", "filter-map"
VIEWS = {
    "grazing": ((0, -1.5, 0.8), (0, 6, -2.2)),
    "near": ((0.3, 0, 0.04), (0.3, 0.01, 0)),
    "far": ((0, 0, 45), (0, 12, 0)),
}
FUNCTIONS = {
    "straight": lambda x, y: (x, y),
    "turned": lambda x, y: ((x - y) / 2**0.5, (x + y) / 2**0.5),
    "wavy": lambda x, y: (x + 0.5 * np.sin(y), y + 0.5 * np.sin(x)),
}
MOVING_FRAMES = 4


@dataclass(frozen=True)
class Trial:
    view: str = "grazing"
    squares: float = 2.0  # a meter
    speed: float = 0.0  # meters a frame
    function: str = "straight"
    map_size: str = "512"
    map_format: str = "r8"
    map_fallback: bool = True
    prefilter: float = 1.0


TRIALS = {
    "Grazing, still": Trial(),
    "Near": Trial(view="near"),
    "Far": Trial(view="far"),
    "Moving": Trial(speed=0.37),
    "Scale ÷ 4": Trial(squares=0.5),
    "Scale × 4": Trial(squares=8),
    "Turned 45°": Trial(function="turned"),
    "Wavy": Trial(function="wavy"),
    "No fallback": Trial(map_fallback=False),
    "Map 16, no fallback": Trial(map_size="16", map_fallback=False),
    "Near, map 16": Trial(view="near", map_size="16"),
    "Map in BC4": Trial(map_format="bc4"),
    "Map in BC1": Trial(map_format="bc1"),
    "Prefilter ¼": Trial(prefilter=0.25),
}


class Outcome(NamedTuple):
    log2_width: float  # from derivatives; like the rest, a mean over pixels
    width_error: float  # of the filterMap, in levels
    clamped: float  # the share of pixels
    errors: dict[str, float]  # by method
    aliasing: dict[str, float]
    operations: int
    lookups: int
    memory: int


def _floor(trial: Trial) -> Snapshot:
    steps = np.sinh(np.linspace(-6, 6, 121)) * 2
    x, y = (each.ravel() for each in np.meshgrid(steps, steps))
    first = (np.arange(120)[:, None] * 121 + np.arange(120)).reshape(-1, 1, 1)
    triangles = (first + np.array([(0, 1, 122), (0, 122, 121)])).reshape(-1, 3).astype(np.uint32)
    uv = np.stack(FUNCTIONS[trial.function](x, y), axis=1)
    mesh = Mesh(
        np.stack([x, y, 0 * x], axis=1), np.arange(len(x)), triangles, np.zeros(len(triangles), np.int32), {"": uv}
    )
    material = Material("", checkers=(virtual_checker("", trial.squares),))
    return Snapshot.of_mesh(mesh, material)


def _measure(surface: Surface) -> list[Tally]:
    assert isinstance(surface, CheckerSurface)
    widths, clamp = surface.widths, surface.widths.from_map.clamp
    tried = [
        replace(surface, shading=replace(surface.shading, sampler=Sampler(checker_filter=each))) for each in METHODS
    ]
    errors = [color_difference(each.filtered, surface.reference, True) for each in tried]
    gap = np.abs(np.log2(widths.from_map.width / widths.largest))
    return [
        Tally.of(each)
        for each in (np.log2(widths.largest), gap, 1.0 * ((clamp < 0) | (clamp > 1)), *errors, *map(shimmer, tried))
    ]


def _run(trial: Trial) -> Job[Outcome]:
    shading = Shading(
        texture="checker",
        map_size=trial.map_size,
        map_format=trial.map_format,
        map_fallback=trial.map_fallback,
        prefilter=trial.prefilter,
    )
    snapshot, parts = _floor(trial), []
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
    by_method = (dict(zip(METHODS, each, strict=True)) for each in (rest[:3], rest[3:]))
    return Outcome(
        width, gap, clamped, next(by_method), next(by_method), *costs, FORMATS[trial.map_format].chain_bytes(size, size)
    )


class Experiment(NamedTuple):
    outcomes: dict[str, Outcome]

    def predictions(self) -> list[tuple[str, bool, str]]:
        """Each of the chapter summary's predictions, whether it holds, and the evidence."""
        got = self.outcomes
        base, small, rough = got["Grazing, still"], got["Near, map 16"], got["Prefilter ¼"]
        scaled, moved = (2 ** (got[name].log2_width - base.log2_width) for name in ("Scale × 4", "Moving"))
        exact = {name: decoded_values(stored_map(512, name)) == FilterMap().level_values for name in ("bc4", "bc1")}
        aliasing = base.aliasing["filter-map"], rough.aliasing["filter-map"]
        near, far = got["Near"].width_error, got["Far"].width_error
        return [
            ("A finer pattern widens the filter", scaled > 1.1, f"4× the scale gives {scaled:.2f}× the width"),
            ("Motion widens the filter", moved > 1.1, f"{moved:.2f}× the width, as derivatives are of one frame"),
            (
                "A smaller range distorts the extremes",
                small.width_error > near + 0.5,
                f"up close a map of 16 is off by {small.width_error:.2f} levels, one of 512 by {near:.2f}",
            ),
            ("A poorer prefilter aliases more", aliasing[1] > aliasing[0], "{:.4f} becomes {:.4f}".format(*aliasing)),
            ("The two widths are close within range", far < 0.5, f"{far:.2f} levels apart from afar"),
            (
                "Constant levels suit any compression",
                all(exact.values()),
                ", ".join(f"{name.upper()} is {'exact' if same else 'not exact'}" for name, same in exact.items()),
            ),
        ]

    def as_json(self) -> dict[str, Any]:
        predictions = [dict(zip(("prediction", "holds", "evidence"), each, strict=True)) for each in self.predictions()]
        return {
            "trials": {name: outcome._asdict() for name, outcome in self.outcomes.items()},
            "predictions": predictions,
        }

    def lines(self) -> list[str]:
        header = (
            "Trial",
            "Width",
            "Map off by",
            "Clamped",
            "Error: point/ddx/map",
            "Aliasing: point/ddx/map",
            "Ops",
            "Lookups",
            "Bytes",
        )
        rows = [
            (name, f"{2**each.log2_width:.3g}", f"{each.width_error:.2f}", f"{each.clamped:.0%}",
             *(" ".join(f"{value:.4f}" for value in figures.values()) for figures in (each.errors, each.aliasing)),
             each.operations, each.lookups, f"{each.memory:,}")
            for name, each in self.outcomes.items()
        ]  # fmt: skip
        source = shader_source(FilterMap().as_json(), "glsl")
        return [
            *columns(header, rows),
            "",
            "Width is in squares, and the map is off by levels. Ops, lookups and bytes are the filterMap's.",
            f"From derivatives the width takes {cost_of(source, 'derivativeWidth')[0]} ops and no lookup or memory; "
            f"the box filter adds {cost_of(source, 'filteredChecker')[0]} to either.",
            "",
            *(
                f"{'As predicted' if holds else 'AGAINST the prediction'}: {claim}. {why[0].upper()}{why[1:]}."
                for claim, holds, why in self.predictions()
            ),
        ]


def run_experiment() -> Job[Experiment]:
    outcomes = {}
    for index, (name, trial) in enumerate(TRIALS.items()):
        outcomes[name] = yield from nth(_run(trial), index, len(TRIALS), name)
    return Experiment(outcomes)
