"""Puts a scene into one step of the lecture, and writes all steps as slides."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ...core.base.tasks import Job, nth
from ...core.jobs.needs import extras_for
from ...core.present.lecture import CHECKER, PLAIN, POSTER, STEPS, WALL, Step
from ..settings import shading_of, shown_cards
from . import props

OURS = "mipscope_lecture"  # marks the data that steps may reuse and remove


def _material(name: str, make: Callable[[], Any]) -> Any:
    material = next((each for each in bpy.data.materials if each.get(OURS) == name), None) or make()
    material[OURS] = name
    return material


def _remove_props(scene: Any) -> None:
    ours = [each for each in scene.objects if OURS in each]
    actions = [each.animation_data.action for each in ours if each.animation_data]
    owned = {*filter(None, actions), *(each.data for each in ours)}
    bpy.data.batch_remove(ours)
    bpy.data.batch_remove([each for each in owned if not each.users])


def _add_props(scene: Any, step: Step) -> None:
    before = set(scene.objects)
    props.add_camera(scene)
    scene.view_layers[0].update()
    if step.props == POSTER:
        props.add_poster(scene, _material("poster", lambda: props.kept_material(props.poster_image())))
    elif step.props == CHECKER:
        props.add_floor(scene, _material("checker", props.checker_material))
    else:
        material = _material("floor", lambda: props.kept_material(props.checker_image()))
        props.add_floor(scene, material)
        if step.props == WALL:
            props.add_wall(scene, material)
    if step.is_moving:
        props.add_moving_camera(scene)
    for each in set(scene.objects) - before:
        each[OURS] = True


def go_to_step(scene: Any, number: int) -> None:
    """Steps count from 1. Objects that the lecturer has added stay."""
    step, settings = STEPS[number - 1], scene.mipscope
    _remove_props(scene)
    _add_props(scene, step)
    scene.frame_current = scene.frame_start
    scene.render.resolution_x, scene.render.resolution_y = props.SIZE
    settings.target = "scene"
    for path, value in {**PLAIN, **step.settings}.items():
        group, _, name = path.rpartition(".")
        setattr(getattr(settings, group) if group else settings, name, value)
    settings.lecture_step = number


def _write_slide(scene_name: str, number: int, folder: Path) -> Job[Path]:
    from ...core.jobs.slides import write_slide
    from ...core.present.slide import Slide
    from ..previews import previewed_sides
    from ..scene.shots import Shots

    scene = bpy.data.scenes[scene_name]
    go_to_step(scene, number)
    settings = scene.mipscope
    (shot,) = Shots(scene, extras=extras_for([settings.overlay], shading_of(scene)))
    sides, probe = previewed_sides(scene, shot.snapshot), tuple(settings.probe) if settings.show_probe else None
    return write_slide(
        Slide(number, shot, sides, settings.split, shown_cards(settings), probe, settings.is_stepping), folder
    )


def write_slides(folder: Path) -> Job[int]:
    """The steps are set up in a scene of their own, which is removed again."""
    had = {each.get(OURS) for each in bpy.data.materials}
    name = props.empty_lesson_scene("Slides").name
    try:
        for index in range(len(STEPS)):
            yield from nth(_write_slide(name, index + 1, folder), index, len(STEPS), f"Slide {index + 1}")
    finally:
        _remove_props(bpy.data.scenes[name])
        bpy.data.scenes.remove(bpy.data.scenes[name])
        added = [each for each in bpy.data.materials if OURS in each and each[OURS] not in had and not each.users]
        images = [node.image for each in added for node in each.node_tree.nodes if node.type == "TEX_IMAGE"]
        bpy.data.batch_remove(added + images)
    return len(STEPS)
