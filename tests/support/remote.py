"""Runs inside Blender's window: executes the snippets that `window.py` drops into a folder."""

import json
import sys
import traceback
from pathlib import Path

import bpy

FOLDER = Path(sys.argv[-1])
PACKAGE = "bl_ext.user_default.mipscope"


def areas():
    return [area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == "VIEW_3D"]


def module(name):
    return sys.modules[f"{PACKAGE}.{name}"]


def views():
    session = module("ui.viewport.hooks").current_session()
    return list(session.views.values()) if session else []


def kernels_compiled_here():
    """Each of these has frozen the window."""
    ours = [vars(each) for name, each in list(sys.modules.items()) if ".mipscope.core." in name]
    kernels = {each for names in ours for each in names.values() if type(each).__name__ == "CPUDispatcher"}
    return [f"{each.__module__}.{each.__name__}{types}" for each in kernels for types in each.stats.cache_misses]


def is_settled():
    busy = module("operators.jobs").Running.job or any(view.pending or view.is_moving for view in views())
    busy = busy or module("operators.compiler").COMPILER.is_running
    return not busy and (bool(views()) or not bpy.context.scene.mipscope.show)


def serve():
    request = FOLDER / "request.py"
    if request.exists():
        *statements, last = request.read_text("utf-8").strip().splitlines()
        request.unlink()
        area = max(areas(), key=lambda each: each.width * each.height)
        region = next(each for each in reversed(area.regions) if each.type == "WINDOW")
        names.update(area=area, region=region, space=area.spaces.active, view=area.spaces.active.region_3d)
        try:
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0], area=area, region=region):
                names["settings"] = getattr(bpy.context.scene, "mipscope", None)
                exec("\n".join(statements), names)
                answer = {"value": eval(last, names)}
        except Exception:
            answer = {"error": traceback.format_exc()}
        (FOLDER / "draft.json").write_text(json.dumps(answer, default=repr))
        (FOLDER / "draft.json").rename(FOLDER / "answer.json")
    return 0.03


names = dict(globals())
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.smooth_view = 0
bpy.app.timers.register(serve, first_interval=0.5, persistent=True)
