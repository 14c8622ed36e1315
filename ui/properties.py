"""The settings that are saved in a .blend. Those of the core's records are generated from them."""

import zlib
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from ..core.audit.settings import LOOK_LEVELS, AuditSettings
from ..core.base.options import Choices, Option, Settings
from ..core.export.settings import CONTAINERS, ExportSettings, ImageChoices
from ..core.present.catalog import OVERLAYS
from ..core.render.checker.contract import FilterMap
from ..core.render.screens import SCREENS
from ..core.render.settings import CHECKER_SLOTS, LIT_SLOT, Shading, WidthBake
from ..core.scene.slots import SLOTS
from ..core.texture.sampling.settings import Sampler
from ..operators.findings import show_finding
from ..operators.jobs import PATH_OPTIONS, redraw
from ..operators.preview_switch import return_viewports_after_preview
from .panels.findings import SORT_KEYS


def _redraw(self: Any, context: Any) -> None:
    redraw()


def _note_preview(self: Any, context: Any) -> None:
    return_viewports_after_preview()
    redraw()


def choice(label: str, description: str, choices: Choices, default: str, update: Any = _redraw) -> Any:
    # A file stores an item's number. Deriving it from the name lets later releases add and reorder items.
    items = [(name, *words, zlib.crc32(name.encode()) & 0xFFFFFF) for name, words in choices.items()]
    return EnumProperty(name=label, description=description, items=items, default=default, update=update, options=set())


def switch(label: str, description: str, default: bool = False, update: Any = _redraw) -> Any:
    return BoolProperty(name=label, description=description, default=default, update=update, options=set())


def text(label: str, description: str, subtype: str = "NONE") -> Any:
    options = PATH_OPTIONS if subtype != "NONE" else set()
    return StringProperty(name=label, description=description, subtype=subtype, update=_redraw, options=options)


def _property(option: Option) -> Any:
    if option.choices is not None:
        return choice(option.label, option.description, option.choices, option.default)
    if isinstance(option.default, bool):
        return switch(option.label, option.description, option.default)
    if isinstance(option.default, str):
        return text(option.label, option.description)
    kind, number = (IntProperty, int) if isinstance(option.default, int) else (FloatProperty, float)
    limits = {"default": option.default, "min": number(option.low), "max": number(option.high)}
    if kind is FloatProperty and 0 < option.default < 0.1:
        limits |= {"precision": 3, "step": 0.5}
    return kind(name=option.label, description=option.description, update=_redraw, options=set(), **limits)


def properties_of(record: type[Settings], without: Iterable[str] = ()) -> dict[str, Any]:
    return {name: _property(option) for name, option in record.options() if name not in without}


def factor(label: str, description: str, default: float) -> Any:
    return FloatProperty(
        name=label, description=description, default=default, min=0, max=1, subtype="FACTOR", update=_redraw
    )


class MipscopeSampler(bpy.types.PropertyGroup):
    __annotations__ = properties_of(Sampler, without=("wrap_u", "wrap_v"))


def _eevee_anisotropy(context: Any) -> int:
    owner = context.scene.render if hasattr(context.scene.render, "anisotropic_filter") else context.preferences.system
    return max(1, int(owner.anisotropic_filter.removeprefix("FILTER_")))


def _apply_screen(settings: Any, context: Any) -> None:
    screen = SCREENS[settings.target]
    settings.sampler.max_anisotropy = (
        _eevee_anisotropy(context) if settings.target == "eevee" else screen.max_anisotropy
    )
    settings.sampler.bias = screen.bias


_SLOT_CHOICES = {
    "auto": ("Automatic", "The base color; for Fit, each material's worst-fitting image"),
    **{slot: (label, f"The image that feeds {label}") for slot, label in SLOTS.items()},
    "checker": (CHECKER_SLOTS["checker"], "The material's Checker Texture node, or else a checker on its UVs"),
    "uv-checker": (CHECKER_SLOTS["uv-checker"], "A procedural checker on any mesh's UVs"),
    "image": ("One Image", "Only the image chosen below"),
    LIT_SLOT: ("Lit Material", "For Shimmer, the whole material under lights, where highlights glitter"),
}
_SPLIT_CHOICES = {
    "sampler": ("Sampler", "The same overlay under another sampler"),
    "reference": ("Reference", "The true color"),
    "source": ("Source", "The source images, beside the compressed ones"),
}
_PREVIEW_CHOICES = {
    "source": ("Source", "The images as they are"),
    "exported": ("Exported", "Really encoded and decoded under the export settings, or their shipped files"),
    "recommended": ("Recommended", "At the sizes and formats of the last audit"),
}


class MipscopeExport(bpy.types.PropertyGroup):
    __annotations__ = properties_of(ExportSettings, without=("role",))


class MipscopeFilterMap(bpy.types.PropertyGroup):
    __annotations__ = properties_of(FilterMap) | {
        "size": choice(
            "Size", "The map's side", {str(2**k): (str(2**k), "") for k in range(1, 16)}, str(FilterMap().size)
        ),
        "container": choice(
            "Container", "The kind of file", {each: CONTAINERS[each] for each in ("dds", "ktx2")}, "dds"
        ),
    }


class MipscopeWidthBake(bpy.types.PropertyGroup):
    __annotations__ = properties_of(WidthBake, without=("object",))


_VIEW_CHOICES = {
    "turntable": ("Turntable", "From all around, and squarely onto each material, as close as players get"),
    "walk": ("Walk", "From wherever a player can stand on the chosen floors"),
    "camera": ("Active Camera", "The scene's camera on this frame"),
    "cameras": ("All Cameras", "Every camera on this frame"),
    "path": ("Camera Path", "The scene's camera over the frame range"),
}
_SCREEN_CHOICES = {"auto": ("Platform's", "1080p, or a phone for Mobile")} | {
    name: (screen.label, screen.description) for name, screen in SCREENS.items() if screen.size or name == "scene"
}


_LEVEL_WORDS = {
    "strict": "For a hero asset that people will inspect",
    "standard": "Hard to tell from the sources",
    "relaxed": "A little softer up close",
}


def _look_level(settings: Any) -> int:
    """The level is not stored: it is the name of the number, if that has one."""
    matches = (index for index, flip in enumerate(LOOK_LEVELS.values()) if abs(flip - settings.max_flip) < 1e-6)
    return next(matches, len(LOOK_LEVELS))


def _set_look_level(settings: Any, index: int) -> None:
    if index < len(LOOK_LEVELS):
        settings.max_flip = list(LOOK_LEVELS.values())[index]


class MipscopeRow(bpy.types.PropertyGroup):
    """Only its name is used."""


class MipscopeAudit(bpy.types.PropertyGroup):
    __annotations__ = properties_of(AuditSettings) | {
        "level": EnumProperty(
            name="Look",
            description="How different the lit picture may look",
            items=[
                *((name, name.title(), f"{_LEVEL_WORDS[name]}: FLIP {flip:g}") for name, flip in LOOK_LEVELS.items()),
                ("custom", "Custom", "The number below"),
            ],
            get=_look_level,
            set=_set_look_level,
            options=set(),
        ),
        "floors": bpy.props.CollectionProperty(type=MipscopeRow),
        "views": choice("Views", "Where the textures are seen from", _VIEW_CHOICES, "turntable"),
        "screen": choice("Screen", "The resolution to judge for", _SCREEN_CHOICES, "auto"),
        "distance": FloatProperty(
            name="Closest Distance", description="How close players get, in meters", default=2, min=0.01, max=1e6
        ),
    }


class MipscopeListing(bpy.types.PropertyGroup):
    """The audit's list, which is not saved."""

    __annotations__ = {
        "rows": bpy.props.CollectionProperty(type=MipscopeRow),
        "active_row": IntProperty(
            name="Texture", description="Select its users and show its worst place", update=show_finding
        ),
        "use_close_up": switch(
            "Close-Up", "Magnify the chosen row's worst place, with the advice and with the sources"
        ),
        "close_up_at": bpy.props.FloatVectorProperty(
            name="Place", description="In shares of the view, from its top left", size=2, default=(0.5, 0.5)
        ),
        "sort_by": choice("Sort By", "What comes first", {name: (name.title(), "") for name in SORT_KEYS}, "material"),
    }


class MipscopeImage(bpy.types.PropertyGroup):
    __annotations__ = properties_of(ImageChoices) | {
        "shipped": text("Shipped File", dict(ImageChoices.options())["shipped"].description, "FILE_PATH")
    }


class MipscopeSettings(bpy.types.PropertyGroup):
    __annotations__ = properties_of(Shading, without=("texture",)) | {
        "show": switch("Mipscope", "Show what a GPU does with the textures in this view", update=_note_preview),
        "overlay": choice("Overlay", "What to show", {n: (o.label, o.description) for n, o in OVERLAYS.items()}, "fit"),
        "slot": choice("Texture", "Which of each material's images to look at", _SLOT_CHOICES, "auto"),
        "image": text("Image", "The image to look at"),
        "target": choice(  # saved files know the screen by this name
            "Screen",
            "The screen to judge for; sets resolution, anisotropy and bias",
            {name: (screen.label, screen.description) for name, screen in SCREENS.items()},
            "1080p",
            _apply_screen,
        ),
        "opacity": factor("Opacity", "How much the overlay hides of the viewport", 0.9),
        "show_legend": switch("Legend", "Show the legend and the value under the cursor", True),
        "sampler": PointerProperty(type=MipscopeSampler),
        "other_sampler": PointerProperty(type=MipscopeSampler),
        "use_split": switch("Split", "Compare two pictures across a line that you can drag"),
        "split_with": choice("Right Side", "What to compare with", _SPLIT_CHOICES, "sampler"),
        "split": factor("Position", "Where the split lies", 0.5),
        "show_probe": switch("Probe", "Show how the probed pixel was sampled"),
        "probe": IntVectorProperty(
            name="Pixel", description="Counted from the top left", size=2, min=0, update=_redraw
        ),
        "is_stepping": switch("Dim Later Quads", "Dim the quads that the rasterizer has not reached"),
        "use_big_pixels": switch("Big Pixels", "Simulate so few pixels that each can be seen"),
        "big_pixel_count": IntProperty(
            name="Pixels Across", description="Along the long side", default=96, min=4, max=960, update=_redraw
        ),
        "show_table": switch("Filter Table", "Show each filter's reads and error for this view"),
        "show_chain": switch("Mip Chain", "Show the levels of the probed texture, or of the most visible one"),
        "use_large_text": switch("Large Text", "Enlarge cards for a projector, and keep them off a camera's picture"),
        "use_loupe": switch("Loupe", "Magnify the screen's pixels under the mouse, without changing their mip level"),
        "loupe_zoom": IntProperty(name="Zoom", description="How many times", default=4, min=2, max=32, update=_redraw),
        "lecture_step": IntProperty(name="Step", description="Of the lecture; 0 in other scenes", min=0, options=set()),
        "preview": choice("Images", "Which form of the textures is sampled", _PREVIEW_CHOICES, "source", _note_preview),
        "export": PointerProperty(type=MipscopeExport),
        "filter_map": PointerProperty(type=MipscopeFilterMap),
        "width_bake": PointerProperty(type=MipscopeWidthBake),
        "audit": PointerProperty(type=MipscopeAudit),
        "export_image": text("Image", "The image whose choices and formats are shown"),
        "source_folder": text("Source Folder", "A folder of image files to export", "DIR_PATH"),
        "rules": text("Rules", "A TOML file of choices by image name", "FILE_PATH"),
        "lecture_image": text("Image", "The image for a new floor or wall; a checker if empty"),
    }
