"""Turns the settings stored in a scene into the core's records."""

from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

import bpy

from ..core.base.options import Settings
from ..core.present.catalog import OVERLAYS
from ..core.render.screens import SCREENS, fitted
from ..core.render.settings import Shading, Side
from ..core.texture.sampling.settings import CHECKER_FILTERS, MODELS, Sampler

Record = TypeVar("Record", bound=Settings)


def record_from(group: Any, record: type[Record], **others: Any) -> Record:
    return record(**{name: getattr(group, name) for name, _ in record.options() if hasattr(group, name)} | others)


def sampler_from(group: Any) -> Sampler:
    return record_from(group, Sampler, min_lod=min(group.min_lod, group.max_lod))


def shading_of(scene: Any) -> Shading:
    settings = scene.mipscope
    texture = {"auto": "", "image": settings.image}.get(settings.slot, settings.slot)
    return record_from(settings, Shading, sampler=sampler_from(settings.sampler), texture=texture)


def sides_of(scene: Any) -> tuple[Side, ...]:
    """What the viewport shows: one side, or the left and right of the split."""
    settings, shading = scene.mipscope, shading_of(scene)
    left = Side(settings.overlay, shading, shading.sampler.title)
    if not settings.use_split:
        return (left,)
    if settings.split_with == "reference":
        return left, Side("reference", shading, OVERLAYS["reference"].label)
    if settings.split_with == "source":
        return left, replace(left, title="Source")
    other = sampler_from(settings.other_sampler)
    titles = _telling_titles(shading.sampler, other)
    return replace(left, title=titles[0]), Side(left.overlay, replace(shading, sampler=other), titles[1])


def _telling_titles(*samplers: Sampler) -> list[str]:
    """Name each sampler by whatever sets it apart."""
    traits = [
        (each.title, CHECKER_FILTERS[each.checker_filter][0], MODELS[each.model][0], f"Bias {each.bias:+.2g}")
        for each in samplers
    ]
    differs = [ours != theirs for ours, theirs in zip(*traits, strict=True)]
    return [" · ".join(compress(each, differs)) or each[0] for each in traits]


def shown_cards(settings: Any) -> tuple[str, ...]:
    return tuple(name for name in ("probe", "chain", "table", "legend") if getattr(settings, f"show_{name}"))


def meters_per_unit(units: Any) -> float:
    return 1.0 if units.system == "NONE" else float(units.scale_length)


def scene_frames(scene: Any) -> range:
    return range(scene.frame_start, scene.frame_end + 1, scene.frame_step)


def render_size(scene: Any) -> tuple[int, int]:
    """The full resolution: the percentage is for test renders, and players will not see it."""
    return scene.render.resolution_x, scene.render.resolution_y


def screen_size(scene: Any, width: float, height: float) -> tuple[int, int]:
    """The pixels to simulate for a view of this shape: its long side gets the screen's."""
    settings = scene.mipscope
    if settings.use_big_pixels:
        return fitted(width, height, settings.big_pixel_count)
    if settings.target == "viewport":
        return max(1, round(width)), max(1, round(height))
    return fitted(width, height, max(SCREENS[settings.target].size or render_size(scene)))


def camera_size(scene: Any) -> tuple[int, int]:
    return screen_size(scene, *render_size(scene))


def chosen_image(context: Any) -> Any:
    """The Image Editor's image, or else the one chosen in the sidebar."""
    return getattr(context, "edit_image", None) or bpy.data.images.get(context.scene.mipscope.export_image)
