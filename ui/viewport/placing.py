"""Where things go in a region: the part that is free, and the stage of a lecture."""

from typing import Any, NamedTuple

from ...core.present.card_sizes import card_sizes
from ...core.present.stage import Box, Stage, stage
from ...core.scene.camera import Camera
from ...operators.settings import shown_cards
from .blit import Rect

LARGE_TEXT = 1.6


class RegionStage(NamedTuple):
    free: Rect
    layout: Stage

    def rect_of(self, box: Box) -> Rect:
        left, top = self.free.left + box.left, self.free.top - box.top
        return Rect(left, top - box.height, left + box.width, top)


def wanted_scale(context: Any) -> float:
    return float(context.preferences.system.ui_scale * (LARGE_TEXT if context.scene.mipscope.use_large_text else 1))


def free_rect(context: Any) -> Rect:
    """The part of the region that no toolbar, sidebar or header overlaps."""
    ours = context.region
    left, bottom, right, top = 0, 0, ours.width, ours.height
    for region in context.area.regions:
        x, y = region.x - ours.x, region.y - ours.y
        overlaps = x < ours.width and y < ours.height and x + region.width > 1 and y + region.height > 1
        if overlaps and min(region.width, region.height) > 1:
            if region.alignment == "LEFT" and region.type != "HUD":
                left = max(left, x + region.width)
            elif region.alignment == "RIGHT":
                right = min(right, x)
            elif region.alignment == "TOP":
                top = min(top, y)
            elif region.alignment == "BOTTOM":
                bottom = max(bottom, y + region.height)
    return Rect(left, bottom, right, top)


def region_stage(context: Any, camera: Camera) -> RegionStage | None:
    """In a lecture, or through a camera with Large Text, the picture leaves Blender's frame to make room."""
    settings = context.scene.mipscope
    if not (settings.lecture_step or (settings.use_large_text and context.region_data.view_perspective == "CAMERA")):
        return None
    free = free_rect(context)
    sizes = card_sizes(shown_cards(settings), settings.overlay, settings.preview != "source")
    size, shape = (int(free.width), int(free.height)), (camera.width, camera.height)
    return RegionStage(free, stage(size, shape, sizes, settings.lecture_step > 0, wanted_scale(context)))
