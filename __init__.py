"""Mipscope: see what a GPU will do with a scene's textures.

Nothing is imported here, so that `mipscope.core` works without Blender.
"""


def register() -> None:
    from .ui.registration import register

    register()


def unregister() -> None:
    from .ui.registration import unregister

    unregister()
