"""Mipscope: see what a GPU will do with a scene's textures.

Nothing is imported here, so that `mipscope.core` works without Blender.
"""


def register() -> None:
    from .ui import registration
    from .ui.cli import blender_command

    registration.register()
    blender_command.register()


def unregister() -> None:
    from .ui import registration
    from .ui.cli import blender_command

    blender_command.unregister()
    registration.unregister()
