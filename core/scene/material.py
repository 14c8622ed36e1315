"""What a material reads, where it reads it, and what it lets through."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from .texture import Texture

IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)
OPAQUE, CUTOUT, BLENDED = 1, 2, 4
GENERATED = ".generated"  # the mesh attribute that holds Generated coordinates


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


@dataclass(frozen=True)
class Use:
    """One image node that reaches the material's output."""

    texture: Texture
    coordinates: Coordinates = Coordinates()
    color_slots: tuple[str, ...] = ("base-color",)  # where its RGB ends up
    alpha_slots: tuple[str, ...] = ()
    wraps: tuple[str, str] = ("repeat", "repeat")
    closest: bool = False
    is_unpacked: bool = False  # its green or blue is read alone
    obstacle: str = ""  # why we cannot follow its coordinates, if so

    @property
    def is_measurable(self) -> bool:
        return not (self.obstacle or self.texture.fault)

    @property
    def slots(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.color_slots + self.alpha_slots))


@dataclass(frozen=True)
class Opacity:
    """A fragment is there where `scale * channel + offset` reaches `cutoff`."""

    kind: int = OPAQUE
    uses: tuple[Use, ...] = ()  # several for UDIM tiles; none for a constant
    channel: int = 3
    scale: float = 1.0
    offset: float = 0.0
    cutoff: float = 0.5
    is_dithered: bool = False  # blended in name only: artists use this mode for cut-outs too


@dataclass(frozen=True)
class Material:
    name: str
    uses: tuple[Use, ...] = ()
    opacity: Opacity = Opacity()
    culls_back: bool = False
    checkers: tuple[Use, ...] = ()  # procedural; the virtual one comes last

    @cached_property
    def nodes(self) -> list[tuple[Use, ...]]:
        """The uses by image node: one each, or one for each UDIM tile."""
        groups: dict[object, list[Use]] = {}
        for use in self.uses:
            groups.setdefault((use.texture.name, use.coordinates, use.slots, use.wraps), []).append(use)
        return [tuple(group) for group in groups.values()]

    @cached_property
    def attributes(self) -> frozenset[str]:
        """The mesh attributes that it reads."""
        names = (use.coordinates.attribute for use in self.uses + self.checkers if not use.obstacle)
        return frozenset(name for name in names if name is not None)

    def with_uses(self, change: Callable[[Use], Use]) -> "Material":
        masks = tuple(use for use in map(change, self.opacity.uses) if use.is_measurable)
        uses, checkers = tuple(map(change, self.uses)), tuple(map(change, self.checkers))
        return replace(self, uses=uses, checkers=checkers, opacity=replace(self.opacity, uses=masks))
