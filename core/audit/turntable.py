"""Views of a lone asset for someone who circles it, and comes no nearer to any surface than a given distance.

Many views are tried: a ring around the asset, and close-ups that face spots on its textured materials. Each eye
comes in along its line of sight until it is that far from the nearest surface. Then we keep the view that shows
the most spots better than those kept so far, until no view adds much (greedy set cover).
"""

import math
from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job, Progress, fan_out, portion
from ..scene.camera import Camera, look_at
from ..scene.snapshot import Snapshot
from .clearance import Surfaces
from .spots import Spots, best_of_each, spots_on, textured_materials

LABEL = "Choosing views"
FIELD_OF_VIEW = math.radians(60)  # vertical
# Degrees around and up. The first is always kept, as the view in which one knows the asset.
RING = [(45, 20)] + [(turn, tilt) for tilt in (0, 45, -40) for turn in range(0, 360, 45)] + [(0, 90), (0, -90)]
SPOTS, CLOSE_UPS_TRIED, MOST_VIEWS = 600, 160, 28
ENOUGH_PIXELS = 0.75  # of the most that a spot can get
LEAST_GAIN = 0.01  # of what the views kept so far show
WELL_SHOWN = 0.97  # of the detail in a material's best close-up
MOST_STEPS, TOLERANCE = 48, 0.001


def player_camera(name: str, size: tuple[int, int], eye: Array, target: Array, clearance: float, far: float) -> Camera:
    """A camera that clips nothing which is at least `clearance` from the eye."""
    to_corner = math.hypot(1, math.tan(FIELD_OF_VIEW / 2) * math.hypot(1, size[0] / size[1]))
    return look_at(name, size, eye, target, FIELD_OF_VIEW, far).clipped(0.9 * clearance / to_corner, far)


def _ring_directions() -> Array:
    around, up = np.radians(RING).T
    return np.stack([np.sin(around) * np.cos(up), -np.cos(around) * np.cos(up), np.sin(up)], axis=1)


def _approach(surfaces: Surfaces, targets: Array, outward: Array, distance: float) -> Array:
    """Return how far from each target an eye stops that comes from outside: not above 0 if nothing stops it.

    This is sphere tracing (Hart 1996): a step as long as the room to spare can never come too near.
    """
    ranges = np.full(len(targets), surfaces.diagonal + distance)
    moving = np.arange(len(targets))
    for _ in range(MOST_STEPS):
        spare = surfaces.nearest(targets[moving] + outward[moving] * ranges[moving, None]).distances - distance
        ranges[moving] -= spare
        moving = moving[(spare > TOLERANCE * distance) & (ranges[moving] > 0)]
    return ranges


def _close_up_eyes(surfaces: Surfaces, spots: Spots, is_front: Array, distance: float) -> Array:
    """An eye stands right before a front face if there is room, as indoors. Otherwise it comes from outside."""
    eyes = spots.points + spots.normals * distance
    room = distance * (1 - 1e-9)
    is_free = is_front & (surfaces.nearest(eyes, room).distances >= room) & surfaces.can_see(eyes, spots.points)
    is_free[is_free] = ~surfaces.encloses(eyes[is_free])
    points, normals, _ = spots.take(~is_free)
    eyes[~is_free] = points + normals * _approach(surfaces, points, normals, distance)[:, None]
    return eyes


def _both_sides(surfaces: Surfaces) -> tuple[Spots, Array]:
    """Return spots on every side of a textured face that is drawn, and which of them are on the front."""
    front = spots_on(surfaces, SPOTS, textured_materials(surfaces.snapshot))
    culls_back = np.array([material.culls_back for material in surfaces.snapshot.materials], bool)
    back = front._replace(normals=-front.normals).take(~culls_back[front.materials])
    spots = Spots(*map(np.concatenate, zip(front, back, strict=True)))
    return spots, np.arange(len(spots.points)) < len(front.points)


def _detail(surfaces: Surfaces, eyes: Array, spots: Spots, is_in_view: Array) -> Array:
    """How large each spot looks from its eye: the root of the solid angle of a unit of area. 0 if it is hidden."""
    to_eyes = eyes - spots.points
    lengths = np.linalg.norm(to_eyes, axis=1)
    facing = np.einsum("nx,nx->n", to_eyes, spots.normals) / lengths
    is_seen = is_in_view & (facing > 0)
    is_seen[is_seen] = surfaces.can_see(np.broadcast_to(eyes, to_eyes.shape)[is_seen], spots.points[is_seen])
    return np.asarray(np.sqrt(facing * is_seen) / lengths)


def _was_there(earlier: Surfaces, snapshot: Snapshot, spots: Spots, distance: float) -> Array:
    """True for the snapshot's spots at which an earlier pose has the same material."""
    hits = earlier.nearest(spots.points)
    is_there = hits.distances < TOLERANCE * distance
    then, now = (np.array([each.name for each in pose.materials], str) for pose in (earlier.snapshot, snapshot))
    found = earlier.materials_of(hits.instances[is_there], hits.triangles[is_there])
    is_there[is_there] = then[found] == now[spots.materials[is_there]]
    return np.asarray(is_there)


def _detail_then(earlier: Surfaces, snapshot: Snapshot, spots: Spots, is_front: Array, distance: float) -> Array:
    """Of each spot's own close-up in an earlier pose. 0 if it lay elsewhere."""
    was_there, details = _was_there(earlier, snapshot, spots, distance), np.zeros(len(spots.points))
    eyes = _close_up_eyes(earlier, spots.take(was_there), is_front[was_there], distance)
    details[was_there] = _detail(earlier, eyes, spots.take(was_there), np.ones(len(eyes), bool))
    return details


def _detail_in(surfaces: Surfaces, camera: Camera, spots: Spots) -> Array:
    to_pixels = camera.to_pixels
    x, y, _, w = (spots.points @ to_pixels[:, :3].T + to_pixels[:, 3]).T
    is_in_view = (x > 0) & (x < camera.width * w) & (y > 0) & (y < camera.height * w)
    return _detail(surfaces, camera.to_world[:3, 3], spots, is_in_view)


def _covering(details: Array, own_details: Array) -> list[int]:
    """Choose from (views, spots) details. A spot counts by the pixels that it gets, until it has enough."""
    best = np.maximum(details.max(axis=0), own_details)
    shares = np.minimum((details[:, best > 0] / best[best > 0]) ** 2, ENOUGH_PIXELS)
    chosen = [0]
    while len(chosen) < MOST_VIEWS:
        shown = shares[chosen].max(axis=0)
        gains = np.maximum(shares - shown, 0).sum(axis=1)
        if gains.max() <= LEAST_GAIN * shown.sum():
            break
        chosen.append(int(gains.argmax()))
    return sorted(chosen)


def turntable(
    snapshot: Snapshot, meters: float, size: tuple[int, int], earlier: Sequence[Surfaces] = ()
) -> Job[list[Camera]]:
    """Up to MOST_VIEWS views, and one more for each material that these do not show as well as it can be seen.

    What could be seen as well in an `earlier` pose gets none.
    """
    surfaces, distance = Surfaces(snapshot), meters / snapshot.meters_per_unit
    if surfaces.is_empty:
        return []
    far = 2 * (surfaces.diagonal + distance)
    yield Progress(LABEL, 0.1)

    outward, center = _ring_directions(), surfaces.bounds.mean(axis=0)
    ranges = _approach(surfaces, np.tile(center, (len(RING), 1)), outward, distance)
    tried = [
        player_camera(f"Turntable {turn}°, {tilt}°", size, center + direction * length, center, distance, far)
        for (turn, tilt), direction, length in zip(RING, outward, ranges, strict=True)
        if length > 0
    ]

    spots, is_front = _both_sides(surfaces)
    if not len(spots.points):
        return tried[:1]
    eyes = _close_up_eyes(surfaces, spots, is_front, distance)
    own_details = _detail(surfaces, eyes, spots, np.ones(len(eyes), bool))
    for pose in earlier:
        yield Progress(LABEL, 0.3)
        is_new = _detail_then(pose, snapshot, spots, is_front, distance) ** 2 < ENOUGH_PIXELS * own_details**2
        if not is_new.any():
            return []
        spots, is_front, eyes, own_details = spots.take(is_new), is_front[is_new], eyes[is_new], own_details[is_new]

    def close_up(spot: int) -> Camera:
        name = f"Close-up of {snapshot.materials[spots.materials[spot]].name}"
        return player_camera(name, size, eyes[spot], spots.points[spot], distance, far)

    seen = np.random.default_rng(0).permutation(np.flatnonzero(own_details))  # or ties would go to one material
    tried += [close_up(spot) for spot in seen[:CLOSE_UPS_TRIED]]
    if not tried:
        return [close_up(0)]
    judged = np.arange(0, len(eyes), len(eyes) // (2 * SPOTS) + 1)
    judging = fan_out(LABEL, lambda view: _detail_in(surfaces, view, spots.take(judged)), tried)
    details = np.array((yield from portion(judging, 0.3, 0.9)))
    views = [tried[index] for index in _covering(details, own_details[judged])]

    # A material that was only seen from afar would be shrunk too much. Its front counts, if that can be seen.
    has_front = np.isin(spots.materials, spots.materials[is_front & (own_details > 0)])
    counted = np.flatnonzero(is_front | ~has_front)
    shown = np.zeros(len(snapshot.materials))
    for view in views:
        yield Progress(LABEL, 0.9)
        np.maximum.at(shown, spots.materials[counted], _detail_in(surfaces, view, spots.take(counted)))
    wanting = counted[best_of_each(spots.materials[counted], own_details[counted])]
    while len(wanting := wanting[shown[spots.materials[wanting]] < WELL_SHOWN * own_details[wanting]]):
        yield Progress(LABEL, 0.9)
        views.append(close_up(wanting[0]))
        wanting = wanting[1:]
        np.maximum.at(shown, spots.materials[wanting], _detail_in(surfaces, views[-1], spots.take(wanting)))
    return views


def filling_distance(snapshot: Snapshot, size: tuple[int, int]) -> float:
    """The meters from the nearest surface at which the asset just fills the screen, in the turntable's first view."""
    surfaces = Surfaces(snapshot)
    if surfaces.is_empty:
        return 0.0
    outward, center = _ring_directions()[0], surfaces.bounds.mean(axis=0)
    trial = look_at("", size, outward, np.zeros(3), FIELD_OF_VIEW, 1)
    seen = (snapshot.outline_points() - center) @ trial.view[:3, :3].T
    length = (np.abs(seen[:, :2]) * np.diag(trial.projection)[:2] + seen[:, 2:]).max()
    return float(surfaces.nearest((center + outward * length)[None]).distances[0] * snapshot.meters_per_unit)
