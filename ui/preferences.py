"""The add-on's preferences, which belong to a machine and not to a file."""

from typing import Any

import bpy

from ..core.base.memo import set_budget
from ..operators.host import PACKAGE, preferred_cache_mb


def apply_preferences() -> None:
    set_budget(preferred_cache_mb() * 10**6)


class MipscopePreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE
    __annotations__ = {
        "cache_mb": bpy.props.IntProperty(
            name="Texture Cache (MB)",
            description="The memory for decoded textures. With 0, it is 40% of what is free",
            min=0,
            update=lambda self, context: apply_preferences(),
        )
    }

    def draw(self, context: Any) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "cache_mb")
