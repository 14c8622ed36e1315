"""Mipscope: see what a GPU will do with a scene's textures.

Nothing is imported here, so that `mipscope.core` works without Blender.
"""


def register() -> None:
    from .ui import registration

    registration.register()


def unregister() -> None:
    from .ui import registration

    registration.unregister()
