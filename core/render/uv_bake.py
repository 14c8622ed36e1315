"""Filter widths laid out on an object's UV map, as one camera sees its surface, hidden parts too."""

from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job, Progress, fan_out, portion
from ..scene.material import Coordinates, Material, Use
from ..scene.meshes import Mesh
from ..scene.snapshot import Shot, Snapshot
from ..texture.sampling.rows import DU_DX, DU_DY, DV_DX, DV_DY, Lookups, U, V
from .raster.derive import derive
from .raster.flat import unit_square
from .raster.frame import Frame
from .raster.runs import Patch
from .settings import Shading
from .shading.checker_surface import Widths
from .shading.visibility import see

LAYERS = "pattern xy", "pattern z and w", "screen xy"


def _at_corners(mesh: Mesh, to_world: Array, coordinates: Coordinates) -> Array:
    """Return (corners, 4) homogeneous values of the coordinates' source."""
    values = mesh.positions
    if coordinates.attribute is not None:
        values = mesh.attributes.get(coordinates.attribute, mesh.positions)
    points = np.zeros((len(mesh.corner_vertices), 4))
    points[:, 3] = 1
    if values.shape[1] == 2:  # a UV map is by corner, the rest by vertex
        points[:, :2] = values
    else:
        points[:, :3] = values[mesh.corner_vertices]
    return points @ to_world if coordinates.source == "world" else points


def _flattened(shot: Shot, instance: int, uv_map: str, checkers: list[Use | None]) -> Snapshot:
    """The mesh lying on its UVs, carrying the pattern's coordinates and its place in the view."""
    snapshot = shot.snapshot
    mesh = snapshot.pool.meshes[snapshot.parts[snapshot.instance_parts[instance]].mesh]
    to_world = snapshot.instance_matrices[instance]
    slots = np.minimum(mesh.slots, len(checkers) - 1)
    pattern = np.full((len(mesh.corner_vertices), 3), np.nan)
    for slot, use in enumerate(checkers):
        if use:
            corners = mesh.triangles[slots == slot].ravel()
            pattern[corners] = (
                _at_corners(mesh, to_world, use.coordinates)[corners] @ np.reshape(use.coordinates.matrix, (3, 4)).T
            )
    screen = _at_corners(mesh, to_world, Coordinates("world")) @ shot.camera.to_pixels.T
    values = np.hstack([pattern, screen[:, [3, 0, 1]]]).astype(np.float32)
    layers = {name: values[:, 2 * index : 2 * index + 2] for index, name in enumerate(LAYERS)}
    positions = np.pad(mesh.attributes[uv_map], ((0, 0), (0, 1)))
    flat = replace(
        mesh, positions=positions, corner_vertices=np.arange(len(positions), dtype=np.int32), attributes=layers
    )
    return Snapshot.of_mesh(flat, Material(""))


def _widths(frame: Frame, patch: Patch, shading: Shading) -> Widths:
    """Turn derivatives by texel into derivatives by pixel, through the inverse of the texel-to-pixel Jacobian."""
    xy, zw, screen = (derive(frame, patch, Coordinates(uv_map=name), "exact") for name in LAYERS)
    z = Lookups.empty(patch.count)
    z[:][:] = zw[0:6:2].repeat(2, axis=0)  # z and its derivatives, as both u and v
    uv, by_s, by_t = slice(U, V + 1), slice(DU_DX, DV_DX + 1), slice(DU_DY, DV_DY + 1)  # s and t count texels
    w, w_s, w_t = zw[V], zw[DV_DX], zw[DV_DY]
    with np.errstate(all="ignore"):
        # `screen` holds x·w and y·w, so the pixel's derivatives follow by the quotient rule.
        x_s, y_s = (screen[by_s] - screen[uv] * w_s / w) / w
        x_t, y_t = (screen[by_t] - screen[uv] * w_t / w) / w
        determinant = x_s * y_t - x_t * y_s
        for each in xy, z:
            along_s, along_t = each[by_s] / determinant, each[by_t] / determinant
            each[by_s][:] = along_s * y_t - along_t * y_s  # now by the pixel's x
            each[by_t][:] = along_t * x_s - along_s * x_t
    return Widths(xy, z, shading)


def bake_uv_widths(
    shot: Shot, instance: int, checkers: list[Use | None], uv_map: str, side: int, shading: Shading
) -> Job[Array]:
    """Return (side, side, 3) widths from the top, NaN off the layout. `checkers` are by material slot."""
    frame = yield from portion(
        see(_flattened(shot, instance, uv_map, checkers), unit_square(side, side), shading), 0, 0.3
    )
    baked = np.full((side, side, 3), np.nan, np.float32)

    def fill(patch: Patch) -> None:
        widths = _widths(frame, patch, shading)
        values = (
            widths.box("per-axis")
            if shading.width_method == "per-axis"
            else np.tile(widths.single(shading.width_method), (3, 1))
        )
        patch.scatter(np.where(np.isfinite(widths.largest), values, np.nan).T, baked)

    yield from portion(fan_out("Baking widths", fill, frame.patches), 0.3, 1)
    return baked


def add_margin(baked: Array, texels: int) -> Job[None]:
    """Grow the islands in place, a ring at a time."""
    for ring in range(texels):
        padded = np.pad(np.isfinite(baked[..., 0]), 1)
        steps = [(0, 1), (2, 1), (1, 0), (1, 2), (0, 0), (0, 2), (2, 0), (2, 2)]
        empty = ~padded[1:-1, 1:-1]
        for down, across in steps:
            rows, columns = np.nonzero(empty & padded[down : down + len(baked), across : across + len(baked)])
            baked[rows, columns], empty[rows, columns] = baked[rows + down - 1, columns + across - 1], False
        yield Progress("Adding the margin", (ring + 1) / texels)
