"""Gets the depsgraph that a render would have, without rendering.

Blender hands that depsgraph to render engines only, so we briefly are one, and bake a triangle in a copy of the scene.
Unlike a render, a bake needs no camera, GPU or output format, and leaves Render Result and the render handlers alone.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import bpy

from ...core.base.errors import InputError
from .render_engine import reading_engine

Result = TypeVar("Result")


class RenderGraph:
    """A view layer as a render evaluates it. Valid only within `with_render_graph`."""

    def __init__(self, engine: Any, depsgraph: Any) -> None:
        self._engine, self._depsgraph = engine, depsgraph

    def at_frame(self, frame: int) -> Any:
        """Return the depsgraph on that frame. As in a render, frame handlers run and markers switch the camera."""
        self._engine.frame_set(frame, 0.0)
        return self._depsgraph


def with_render_graph(scene: Any, layer: str, cameras: Sequence[Any], read: Callable[[RenderGraph], Result]) -> Result:
    """Return what `read` makes of a view layer. `cameras` are evaluated even if they are hidden."""
    if bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE"):
        raise InputError("Blender is rendering or baking. Wait for it to finish, or stop it")
    results: list[Result] = []
    failures: list[BaseException] = []
    bake_context = ExitStack()

    def visit(engine: Any, depsgraph: Any) -> None:
        try:
            bake_context.close()  # frame handlers expect the user's context
            results.append(read(RenderGraph(engine, depsgraph)))
        except BaseException as error:  # Blender would print it and go on, even after Ctrl-C
            failures.append(error)

    with ExitStack() as undo:
        engine = undo.enter_context(reading_engine(visit))
        copy, triangle, blank = undo.enter_context(_temporary_data(scene, engine, cameras))
        undo.enter_context(bake_context)
        _override_after_update(
            bake_context,
            blank,
            scene=copy,
            view_layer=copy.view_layers[layer],
            object=triangle,
            active_object=triangle,
            selected_objects=[triangle],
        )
        try:
            bpy.ops.object.bake(type="EMIT", target="VERTEX_COLORS", use_selected_to_active=False, use_clear=False)
        except RuntimeError as error:
            raise InputError(f'Blender cannot evaluate scene "{scene.name}" now: {error}') from None
    if failures:
        raise failures.pop()
    return results.pop()


@contextmanager
def _temporary_data(scene: Any, engine: str, cameras: Sequence[Any]) -> Iterator[tuple[Any, Any, Any]]:
    """Yield a copy of the scene that uses the engine, the triangle in it, and a blank scene."""
    mesh = bpy.data.meshes.new("Mipscope")
    triangle = bpy.data.objects.new("Mipscope", mesh)
    copy, blank = scene.copy(), bpy.data.scenes.new("Mipscope")
    try:
        mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
        mesh.color_attributes.active_color = mesh.color_attributes.new("Baked", "FLOAT_COLOR", "POINT")
        # A hidden instancer of nothing can be baked, yet is not among the depsgraph's instances.
        triangle.instance_type, triangle.show_instancer_for_render = "VERTS", False
        for index, camera in enumerate(cameras):
            triangle[f"camera {index}"] = camera  # whatever an object points to is evaluated with it
        copy.collection.objects.link(triangle)
        copy.render.engine = engine
        if copy.rigidbody_world:  # a copy drops the frames that were simulated in playback, unless they are baked
            with bpy.context.temp_override(point_cache=copy.rigidbody_world.point_cache):
                bpy.ops.ptcache.bake_from_cache()
        yield copy, triangle, blank
    finally:
        # `scenes.remove` crashes Blender 4.3 in a context without a window.
        bpy.data.batch_remove([copy, blank, triangle, mesh])


def _override_after_update(stack: ExitStack, blank: Any, **members: Any) -> None:
    """Until `stack` closes, give the next operator these context members, but only once it has begun.

    Every operator first evaluates its context's scene for the viewport. For the copy that would double the work, and
    write into the user's objects, un-keyed edits and sculpt sessions. So the blank scene takes that evaluation, at the
    end of which we switch. Other add-ons' update handlers are kept from seeing either scene.
    """

    def switch(scene: Any, depsgraph: Any) -> None:
        bpy.app.handlers.depsgraph_update_post.clear()
        stack.enter_context(bpy.context.temp_override(**members))

    for handlers in bpy.app.handlers.depsgraph_update_pre, bpy.app.handlers.depsgraph_update_post:
        stack.callback(handlers.__setitem__, slice(None), list(handlers))
        handlers.clear()
    stack.enter_context(bpy.context.temp_override(scene=blank, view_layer=blank.view_layers[0]))
    blank.view_layers[0].update()
    blank.update_tag()  # or there would be nothing to evaluate, and no handler would run
    bpy.app.handlers.depsgraph_update_post.append(switch)
