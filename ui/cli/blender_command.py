"""Makes `blender -b -c mipscope ARGS` run the command line."""

from collections.abc import Sequence
from typing import Any

import bpy

_handles: list[Any] = []


def _run(argv: Sequence[str]) -> int:
    from .main import as_process

    return as_process(argv)


def register() -> None:
    if bpy.app.binary_path and not _handles:  # the bpy module has no command line
        _handles.append(bpy.utils.register_cli_command("mipscope", _run))


def unregister() -> None:
    if _handles:
        bpy.utils.unregister_cli_command(_handles.pop())
