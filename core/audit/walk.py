"""Views from wherever a player can stand on the chosen floors. Z is up.

Places are tried all over the floors, and at the foot of every textured material. Of those with room for a player,
we take the one nearest to each material and look at it. The other views look around and down, from places that
are spread over the floors.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.tasks import Job, Progress
from ..scene.camera import Camera
from ..scene.material import Material
from ..scene.meshes import Mesh
from ..scene.snapshot import Snapshot
from .clearance import NOTHING, Surfaces
from .spots import Spots, best_of_each, spots_on, textured_materials
from .turntable import LABEL, player_camera

UP = np.array([0.0, 0.0, 1.0])
STEEPEST = math.radians(45)  # as Unity's and Godot's character controllers have it
RADIUS_METERS = 0.3  # of a player; a small one is at most a quarter as wide as its eye is high
BODY = 0.4, 0.7, 1.0  # the heights of the balls that make up a player, as shares of the eye's
PLACES_TRIED, SPOTS = 8000, 4000
MOST_VIEWS, MOST_CLOSE_UPS = 96, 66
LOOKS = [(0, -15), (90, -15), (180, -15), (270, -15), (45, -65)]  # degrees around and up
GOLDEN_ANGLE = 137.5  # each place is turned by this from the last, so that no direction is favored


def _floors(snapshot: Snapshot, object_names: Sequence[str]) -> Snapshot:
    if not object_names:
        raise InputError("There is nothing to walk on. Choose the floors or roads")
    is_floor = np.zeros(len(snapshot.parts), bool)
    for name in object_names:
        matches = np.array([part.name == name or fnmatchcase(part.name, name) for part in snapshot.parts], bool)
        if not matches.any():
            known = ", ".join(f'"{each}"' for each in sorted({part.name for part in snapshot.parts})[:8])
            raise InputError(
                f'There is no object "{name}" to walk on. Name a mesh that is rendered, such as {known or "a floor"}'
            )
        is_floor |= matches
    kept = is_floor[snapshot.instance_parts]
    # Spots are shared out by material. With one for each object, a narrow road is not lost in a wide plain.
    return replace(
        snapshot,
        parts=tuple(part._replace(materials=(index,)) for index, part in enumerate(snapshot.parts)),
        materials=tuple(Material(part.name) for part in snapshot.parts),
        instance_parts=snapshot.instance_parts[kept],
        instance_matrices=snapshot.instance_matrices[kept],
    )


def _places_all_over(floors: Surfaces) -> Array:
    spots = spots_on(floors, PLACES_TRIED, np.ones(len(floors.snapshot.materials), bool))
    return spots.take(spots.normals[:, 2] >= math.cos(STEEPEST)).points


def _places_before(spots: Spots, floors: Surfaces, height: float, radius: float) -> Array:
    """Step a player's radius away from each spot, and drop to the floor."""
    above = spots.points + spots.normals * 1.01 * radius + UP * height / 2
    hits = floors.cast(above, -UP)
    landed = hits.instances != NOTHING
    _, normals = floors.placed(hits.instances[landed], hits.triangles[landed])
    places = above[landed] - UP * hits.distances[landed, None]
    return np.asarray(places[normals[:, 2] >= math.cos(STEEPEST)])


def _standing_eyes(surfaces: Surfaces, places: Array, height: float, radius: float) -> Array:
    soles = 0.01 * height  # above the floor itself, and decals on it
    places = places[surfaces.cast(places + UP * soles, UP, height).instances == NOTHING]
    for share in BODY:
        places = places[surfaces.nearest(places + UP * share * height, radius).instances == NOTHING]
    eyes = places + UP * height
    return eyes[~surfaces.encloses(eyes)]


def _nearest_sights(surfaces: Surfaces, eyes: Array, spots: Spots) -> tuple[Array, Spots]:
    """For each material, the eye and the spot that are nearest to each other and in sight; the nearest first."""
    dots = Mesh.of_triangles(np.repeat(eyes[:, None] - eyes[0], 3, axis=1))
    crowd = Surfaces(Snapshot.of_mesh(dots, Material("")))
    hits = crowd.nearest(spots.points - eyes[0])
    nearest_eyes = eyes[crowd.pool_triangles[hits.triangles]]
    seen = np.flatnonzero(surfaces.can_see(nearest_eyes, spots.points))
    best = seen[best_of_each(spots.materials[seen], -hits.distances[seen])]
    return nearest_eyes[best], spots.take(best)


def _spread(eyes: Array, count: int, least_width: float) -> list[Array]:
    """Cut the places into `count` regions that hold equally many, and return the most central place of each."""
    widths = np.ptp(eyes, axis=0)
    if count == 1 or widths.max() < least_width:
        return [eyes[np.linalg.norm(eyes - eyes.mean(axis=0), axis=1).argmin()]]
    in_a_row = eyes[np.argsort(eyes[:, widths.argmax()], kind="stable")]
    half = count // 2
    cut = max(len(eyes) * half // count, 1)
    return _spread(in_a_row[:cut], half, least_width) + _spread(in_a_row[cut:], count - half, least_width)


def walk(
    snapshot: Snapshot, object_names: Sequence[str], eye_meters: float, size: tuple[int, int]
) -> Job[list[Camera]]:
    """At most MOST_VIEWS views. The names are those of objects, or patterns such as "Road*"."""
    if not 0 < eye_meters < math.inf:
        raise InputError(f"An eye cannot be {eye_meters:g} m above the floor. Give a height above 0, such as 1.7")
    floors, surfaces = Surfaces(_floors(snapshot, object_names)), Surfaces(snapshot)
    height = eye_meters / snapshot.meters_per_unit
    radius = min(RADIUS_METERS / snapshot.meters_per_unit, height / 4)
    yield Progress(LABEL, 0.2)
    spots = spots_on(surfaces, SPOTS, textured_materials(snapshot))
    eyes = _standing_eyes(surfaces, _places_all_over(floors), height, radius)
    if not len(eyes):
        names = ", ".join(f'"{name}"' for name in object_names)
        raise InputError(
            f"A player with eyes at {eye_meters:g} m can stand nowhere on {names}. "
            "Choose objects with faces that point up and have room above them, or lower the eye height"
        )
    far = 2 * (surfaces.diagonal + height)
    yield Progress(LABEL, 0.5)

    close_eyes = _standing_eyes(surfaces, _places_before(spots, floors, height, radius), height, radius)
    yield Progress(LABEL, 0.8)
    near_eyes, sights = _nearest_sights(surfaces, np.concatenate([eyes, close_eyes]), spots)
    close_ups = [
        player_camera(f"Walk up to {snapshot.materials[material].name}", size, eye, point, radius, far)
        for eye, point, material in zip(near_eyes[:MOST_CLOSE_UPS], sights.points, sights.materials, strict=False)
    ]
    views = []
    for number, eye in enumerate(_spread(eyes, (MOST_VIEWS - len(close_ups)) // len(LOOKS), height), 1):
        for turn, tilt in LOOKS:
            heading = (turn + number * GOLDEN_ANGLE) % 360
            around, up = math.radians(heading), math.radians(tilt)
            forward = np.array([math.sin(around) * math.cos(up), math.cos(around) * math.cos(up), math.sin(up)])
            name = f"Walk {number}, {heading:.0f}°, {tilt}°"
            views.append(player_camera(name, size, eye, eye + forward * height, radius, far))
    return views + close_ups
