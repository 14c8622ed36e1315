"""What a material reads, where it reads it, and what it lets through."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from .formula import VERTEX_COLOR, Formula
from .slots import ALPHA
from .texture import Texture

IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)
OPAQUE, CUTOUT, BLENDED = 1, 2, 4
# Mesh attributes other than UV maps. As in Blender, their names start with a dot.
GENERATED, NORMALS, COLORS = ".generated", ".normals", ".colors:"


def color_attribute(name: str) -> str:
    return COLORS + name


def is_uv_map(attribute: str) -> bool:
    return not attribute.startswith((GENERATED, NORMALS, COLORS))


@dataclass(frozen=True)
class Coordinates:
    source: str = "uv"  # uv, generated, object or world
    uv_map: str = ""  # empty for the one that renders use
    matrix: tuple[float, ...] = IDENTITY  # 3×4, by rows, applied to the source
    box: bool = False

    @property
    def attribute(self) -> str | None:
        """The mesh attribute it needs besides positions."""
        return {"uv": self.uv_map, "generated": GENERATED}.get(self.source)

    def on_tile(self, tile: int) -> "Coordinates":
        """Move a UDIM tile's square to the origin."""
        if not tile:
            return self
        row, column = divmod(tile - 1001, 10)
        matrix = list(self.matrix)
        matrix[3] -= column
        matrix[7] -= row
        return replace(self, matrix=tuple(matrix))


@dataclass(frozen=True)
class Use:
    """A texture, as one of a material's image nodes reads it."""

    texture: Texture
    coordinates: Coordinates = Coordinates()
    slots: tuple[str, ...] = ("base-color",)  # that any of its channels feeds
    wraps: tuple[str, str] = ("repeat", "repeat")
    closest: bool = False
    node: int = 0  # its number in the material's formula; nodes that read the same texels share one
    is_shown: bool = True  # false for an image sequence's other frames
    obstacle: str = ""  # why we cannot follow its coordinates, if so

    @property
    def is_measurable(self) -> bool:
        return not (self.obstacle or self.texture.fault)


@dataclass(frozen=True)
class Opacity:
    """A fragment is there where `scale * channel + offset` reaches `cutoff`."""

    kind: int = OPAQUE
    uses: tuple[Use, ...] = ()  # several for UDIM tiles; none for a constant
    channel: int = ALPHA
    scale: float = 1.0
    offset: float = 0.0
    cutoff: float = 0.5
    is_dithered: bool = False  # blended in name only: artists use this mode for cut-outs too
    is_painted: bool = False  # vertex colors may let more through, which only shading finds


class Extras(NamedTuple):
    """What a scene is read with, beyond what its textures need."""

    virtual_checker: Use | None = None  # added to every material
    is_lit: bool = False


LIT = Extras(is_lit=True)


@dataclass(frozen=True)
class Material:
    name: str
    uses: tuple[Use, ...] = ()
    opacity: Opacity = Opacity()
    culls_back: bool = False
    checkers: tuple[Use, ...] = ()  # procedural; the virtual one comes last
    formula: Formula = Formula()
    is_lit: bool = False  # its meshes are read with their normals and vertex colors

    @cached_property
    def nodes(self) -> list[tuple[Use, ...]]:
        """The uses that are shown, by image node: one each, or one for each UDIM tile."""
        groups: dict[int, list[Use]] = {}
        for use in self.uses:
            if use.is_shown:
                groups.setdefault(use.node, []).append(use)
        return [tuple(group) for group in groups.values()]

    @cached_property
    def attributes(self) -> frozenset[str]:
        """The mesh attributes that it reads."""
        names = (use.coordinates.attribute for use in self.uses + self.checkers if not use.obstacle)
        for_lighting = (NORMALS, *map(color_attribute, self.vertex_colors)) if self.is_lit else ()
        return frozenset(name for name in (*names, *for_lighting) if name is not None)

    @cached_property
    def vertex_colors(self) -> list[str]:
        return sorted({step.detail[0] for step in self.formula.steps if step.operation == VERTEX_COLOR})

    @cached_property
    def tangent_uv_map(self) -> str | None:
        """The UV map that its normal map lies on; None if it has no normal map."""
        maps = (use.coordinates.uv_map for use in self.uses if "normal" in use.slots and not use.obstacle)
        return next(maps, None)

    def with_uses(self, change: Callable[[Use], Use]) -> "Material":
        masks = tuple(use for use in map(change, self.opacity.uses) if use.is_measurable)
        uses, checkers = tuple(map(change, self.uses)), tuple(map(change, self.checkers))
        return replace(self, uses=uses, checkers=checkers, opacity=replace(self.opacity, uses=masks))
