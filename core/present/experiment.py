"""The figures of the chapter's experiment, and what they say of its predictions."""

from typing import Any, NamedTuple

from ..render.checker.contract import FilterMap
from ..render.checker.filter_map import decoded_values, stored_map
from ..render.checker.shader_source import cost_of, shader_source
from .columns import columns


class Outcome(NamedTuple):
    log2_width: float  # from derivatives; like the rest, a mean over pixels
    width_error: float  # of the filterMap, in levels
    clamped: float  # the share of pixels
    errors: dict[str, float]  # by method
    aliasing: dict[str, float]
    operations: int
    lookups: int
    memory: int

    def cells(self) -> list[str]:
        errors = " ".join(f"{value:.4f}" for value in self.errors.values())
        aliasing = " ".join(f"{value:.4f}" for value in self.aliasing.values())
        widths = f"{2**self.log2_width:.3g}", f"{self.width_error:.2f}", f"{self.clamped:.0%}"
        return [*widths, errors, aliasing, str(self.operations), str(self.lookups), f"{self.memory:,}"]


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
        rows = [(name, *outcome.cells()) for name, outcome in self.outcomes.items()]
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
