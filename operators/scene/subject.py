"""A scene as an audit sees it: all its images with their users, and its views."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import product
from typing import Any

import bpy

from ...core.audit.poses import circling
from ...core.audit.settings import AuditSettings
from ...core.audit.subject import Inventory
from ...core.audit.walk import walk
from ...core.base.tasks import Job, Progress, nth, portion
from ...core.export.rules import Rule
from ...core.scene.camera import Camera
from ...core.scene.material import LIT
from ...core.scene.snapshot import Shot, Snapshot
from ...core.scene.texture import Texture
from .contents import DEFAULT_VARIANT, materials_of, own_materials, scene_objects, variants_of
from .files import missing_libraries
from .poses import further_poses
from .reader import SceneReader
from .shots import Shots, render_layers
from .sources import SourceFinder, users_of

UNRASTERIZED = {"CURVES": "hair", "POINTCLOUD": "a point cloud", "VOLUME": "a volume"}


def _other_uses(scene: Any) -> Iterator[tuple[Any, str]]:
    """Images that feed something other than a mesh's material."""
    user_map = bpy.data.user_map(key_types={"IMAGE", "NODETREE"})
    objects = scene_objects(scene)
    ours = {scene.world, *(each.data for each in objects if each.type == "LIGHT")}
    for modifier in (modifier for each in objects for modifier in each.modifiers):
        ours |= {getattr(modifier, "texture", None), getattr(modifier, "node_group", None)}
        if modifier.type == "NODES":  # its inputs are the object's
            ours.add(modifier.id_data)
    for image in bpy.data.images:
        for user in sorted(users_of(image, user_map) & ours, key=lambda each: each.name):
            yield image, f'it also feeds the {user.bl_rna.name.lower()} "{user.name}", which we cannot follow'


def _wearers(objects: Iterable[Any]) -> list[tuple[Any, Any]]:
    return [(each, material) for each in objects for material in own_materials(each)]


def _unseen_uses(scene: Any) -> Iterator[tuple[Any, str]]:
    """Materials that are also on something that no view of ours shows."""
    ours = scene_objects(scene)
    for each, material in _wearers(each for each in ours if each.type in UNRASTERIZED):
        yield material, f'"{each.name}" is {UNRASTERIZED[each.type]}, which we cannot draw'
    for other in (each for each in bpy.data.scenes if each != scene and each.camera):
        for material in materials_of(set(other.objects).difference(ours)):
            yield material, f'scene "{other.name}" of the same file shows it too, and is not audited'


def _obstacles(scene: Any, snapshot: Snapshot, found: list[Any], reader: SceneReader) -> list[tuple[Texture, str]]:
    obstacles = [(use.texture, why) for material, why in _unseen_uses(scene) for use in reader.material(material).uses]
    for material in (each for each in found if each.displacement_method != "BUMP"):
        why = f'it moves the vertices under "{material.name}"'
        obstacles += [(use.texture, why) for use in reader.material(material).uses if "displacement" in use.slots]
    for material in [*snapshot.materials, *map(reader.material, found)]:
        obstacles += [(use.texture, f'in "{material.name}", {use.obstacle}') for use in material.uses if use.obstacle]
    return obstacles


def _inventory(scene: Any, name: str, snapshot: Snapshot, rules: list[Rule], finder: SourceFinder) -> Inventory:
    reader, objects = finder.reader, scene_objects(scene)
    found = materials_of(objects)
    sources = finder.of_materials([*snapshot.materials, *map(reader.material, found)], rules)
    obstacles = _obstacles(scene, snapshot, found, reader)
    for image, why in _other_uses(scene):
        others = finder.of_image(image, rules)
        sources += others
        obstacles += [(source.texture, why) for source in others]
    pairs = [(part.name, snapshot.materials[index]) for part in snapshot.parts for index in part.materials]
    pairs += [(each.name_full, reader.material(material)) for each, material in _wearers(objects)]
    users = [(use.texture, owner, material.name) for owner, material in pairs for use in material.uses]
    known = {source.texture for source in sources}
    obstacles = [(texture, why) for texture, why in obstacles if texture in known]
    return Inventory(name, sources, users, obstacles, snapshot, [*snapshot.problems, *missing_libraries()])


class SceneSubject:
    """`reopen` brings the scene back, when others have been opened since."""

    def __init__(
        self, name: str, shots: Shots, rules: list[Rule], reopen: Callable[[], Any], finder: SourceFinder
    ) -> None:
        self._shots, self._reopen = shots, reopen
        first = copy(shots)
        first.cameras, first.frames = shots.cameras[:1], shots.frames[:1]
        (self._still,) = first
        self.inventory = _inventory(shots.scene, name, self._still.snapshot, rules, finder)
        self._known = {0: self._still}
        self._shot_count = len(shots) if shots.cameras else 0
        self._added: list[Shot] = []  # after those of the scene's own cameras

    def add_turntable(self, meters: float) -> Job[None]:
        poses = yield from portion(further_poses(self._shots, self._still), 0, 0.5)
        self._added += yield from portion(circling([self._still, *poses], meters, self._shots.size), 0.5, 1)

    def add_cameras(self, cameras: Iterable[Camera]) -> None:
        """They see the first frame."""
        self._added += [self._still._replace(camera=camera) for camera in cameras]

    @property
    def camera_names(self) -> list[str]:
        """Of the scene's own."""
        return [name or self._still.camera.name for name in self._shots.cameras]

    @property
    def view_count(self) -> int:
        return self._shot_count + len(self._added)

    def shots(self, chosen: Sequence[int]) -> Iterator[Shot]:
        own = [index for index in chosen if index < self._shot_count]
        unknown = self._read({index for index in own if index not in self._known})
        for index in own:
            yield self._known.get(index) or next(unknown)
        for index in chosen[len(own) :]:
            yield self._added[index - self._shot_count]

    def _read(self, wanted: set[int]) -> Iterator[Shot]:
        """A shot in which only the camera has moved takes no room, so it is kept, and not read again."""
        self._reopen()
        camera_count = len(self._shots.cameras)
        some, places = copy(self._shots), sorted({index // camera_count for index in wanted})
        some.frames = [self._shots.frames[place] for place in places]
        indices = (place * camera_count + camera for place in places for camera in range(camera_count))
        for index, shot in zip(indices, some, strict=True):
            if index in wanted and shot.snapshot.equals(self._still.snapshot):
                self._known[index] = shot = shot._replace(snapshot=self._still.snapshot)
            if index in wanted:
                yield shot


def scene_subjects(
    name: str, shots: Shots, settings: AuditSettings, rules: list[Rule], reopen: Callable[[], Any] = lambda: None
) -> Job[list[SceneSubject]]:
    """One for each view layer that is rendered, in each of glTF's material variants."""
    variants = DEFAULT_VARIANT, *variants_of(scene_objects(shots.scene))
    finder, subjects, walked = SourceFinder(), [], []
    for layer, variant in product(render_layers(shots.scene), variants):
        yield Progress("Reading the scene", 0.0)
        own = copy(shots)
        own.layer, own.reader = layer, SceneReader(LIT)
        own.reader.variant = variant
        subjects.append(SceneSubject(name, own, rules, reopen, finder))
    if settings.floors:  # which need only be in the first layer
        walked = yield from walk(subjects[0].inventory.snapshot, settings.floors, settings.eye_height, shots.size)
    for index, subject in enumerate(subjects):
        if settings.distance:
            yield from nth(subject.add_turntable(settings.distance), index, len(subjects))
        subject.add_cameras(walked)
    return subjects
