"""How exported textures look on their own meshes: lit FLIP against the sources, for equal bytes.

Both this checkout and release 0.1.0 write files through their command lines, and those files are drawn. Each scene
is seen from five sides at 1280×720 and 60°, with the eye at a stated distance from the nearest vertex.
"""

import io
import json
import subprocess
import sys
import tarfile
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from checkout import HELMET, ROOT, SHIP, TREE
from mipscope.core.base.arrays import Array
from mipscope.core.base.memo import forget_all
from mipscope.core.base.tasks import drain
from mipscope.core.export.preview import previews_of
from mipscope.core.export.settings import ExportSettings, ImageChoices
from mipscope.core.render.lighting.lit import light
from mipscope.core.render.lighting.painting import LitPicture
from mipscope.core.render.lighting.tiles import look_errors
from mipscope.core.render.settings import Shading
from mipscope.core.render.shading.visibility import see
from mipscope.core.scene.camera import Camera, look_at
from mipscope.core.scene.material import LIT
from mipscope.core.scene.snapshot import Snapshot
from mipscope.operators.scene.files import open_scene
from mipscope.operators.scene.shots import Shots
from mipscope.operators.scene.sources import SourceFinder
from mipscope.ui.cli.main import main
from mipscope.ui.registration import register
from timing import heading, row

RELEASE = "43eb050"  # 0.1.0
SCREEN, FIELD_OF_VIEW = (1280, 720), np.radians(60)
SIDES = (20, 10), (92, 35), (164, 5), (236, 20), (308, 50)  # degrees around, and above the horizon
PLANS = "BC7 with BC5", "BC1"
LOWER_TARGET, SMALLER_TARGET, FLIP_ALLOWED = 0.25, 0.3, 0.005
SEE_THROUGH = "Leav_*", "*Lenses*BaseColor*"
RATES = 1, 4, 16

Files = dict[str, Path]  # by the image's file


class Asset(NamedTuple):
    name: str
    path: Path
    distance_m: float
    side: int  # of its largest images


ASSET_LIST = (
    Asset("ship", SHIP, 12, 1024),
    Asset("helmet", HELMET, 0.5, 512),
    Asset("tree", TREE, 300, 1024),  # it stands 2470 high
)


def _camera(points: Array, side: tuple[int, int], distance_m: float) -> Camera:
    """Come in along a line toward the middle, until the first vertex is that near."""
    around, above = np.radians(side)
    outward = np.array([np.cos(around) * np.cos(above), np.sin(around) * np.cos(above), np.sin(above)])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    along = (points - middle) @ outward
    room = distance_m**2 - (np.sum((points - middle) ** 2, axis=1) - along**2)
    reach = np.max(along[room > 0] + np.sqrt(room[room > 0]))
    return look_at("", SCREEN, middle + outward * reach, middle, FIELD_OF_VIEW, 10 * reach)


class Stage:
    """An asset's views, and how they look with its sources."""

    def __init__(self, asset: Asset) -> None:
        forget_all()
        scene = open_scene(asset.path)
        self.snapshot = next(iter(Shots(scene, size=SCREEN, extras=LIT))).snapshot
        self.sources = SourceFinder().of_scene(scene, [])
        self.cameras = [_camera(self.snapshot.outline_points(), side, asset.distance_m) for side in SIDES]
        self.references = self.pictures(self.snapshot)

    def pictures(self, snapshot: Snapshot) -> list[LitPicture]:
        return [drain(light(drain(see(snapshot, camera, Shading())), Shading())) for camera in self.cameras]

    def flip_of(self, snapshot: Snapshot) -> float:
        """The mean over the views of the mean over their textured pixels."""
        pairs = zip(self.references, self.pictures(snapshot), strict=True)
        return float(np.mean([np.nanmean(drain(look_errors(*pair))) for pair in pairs]))

    def flip(self, files: Files) -> float:
        shipped = [
            replace(each, choices=ImageChoices(shipped=str(files[Path(each.texture.file).name])))
            for each in self.sources
        ]
        return self.flip_of(self.snapshot.with_textures(dict(previews_of(shipped, ExportSettings()))))


def _export(checkout: Path, asset: Asset, scratch: Path, *options: object) -> Files:
    out = Path(tempfile.mkdtemp(dir=scratch))
    arguments = [str(each) for each in ("export", asset.path, "--out", out, "--container", "ktx2", *options)]
    if checkout == ROOT:  # in this process, which saves starting Blender again
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
            code = main(arguments)
        if code:
            raise SystemExit(said.getvalue())
    else:
        subprocess.run([sys.executable, checkout / "tools/checkout.py", *arguments], check=True, capture_output=True)
    entries = json.loads((out / "mipscope-manifest.json").read_text("utf-8"))["outputs"]
    return {Path(entry["source"]).name: out / entry["files"][0] for entry in entries}


def _plan_options(plan: str, scratch: Path) -> list[object]:
    """BC1 has no soft alpha, so in its plan an image that needs some takes BC3."""
    if plan == "BC1":
        rules = scratch / "rules.toml"
        rules.write_text("".join(f'[[rule]]\nmatch = "{name}"\nformat = "bc3"\n' for name in SEE_THROUGH))
        return ["--format", "bc1", "--rules", rules]
    return ["--format", "bc7"] if plan == "BC7" else []


def _bytes(files: Files) -> int:
    return sum(path.stat().st_size for path in files.values())


def _against_release(stage: Stage, asset: Asset, release: Path, scratch: Path) -> list[list[str]]:
    rows = []
    for size, divisor in ("half", 2), ("quarter", 4):
        shrunk = "--max-size", asset.side // divisor
        uncompressed = stage.flip(_export(ROOT, asset, scratch, *shrunk, "--format", "rgba8"))
        for plan in PLANS:
            options = *shrunk, *_plan_options(plan, scratch)
            old, new = (_export(each, asset, scratch, *options) for each in (release, ROOT))
            if abs(_bytes(new) / _bytes(old) - 1) > 0.02:  # the helmet has a tiny flat map that stays uncompressed
                raise SystemExit(f"The files of the {asset.name} differ in size, so their looks cannot be compared")
            before, after = stage.flip(old), stage.flip(new)
            lower = 1 - after / before
            verdict = f"{lower:.0%}" if lower >= LOWER_TARGET else f"{lower:.0%} (missed)"
            flips = (f"{each:.4f}" for each in (uncompressed, before, after))
            rows.append([asset.name, size, plan, f"{_bytes(new) / 1e6:.2f}", *flips, verdict])
    return rows


def _rates(stage: Stage, asset: Asset, scratch: Path, plan: str) -> list[list[str]]:
    options = *_plan_options(plan, scratch), "--zstd"
    plain = _export(ROOT, asset, scratch, *options)
    plain_flip = stage.flip(plain)
    rows = [[asset.name, plan, "0", f"{_bytes(plain) / 1e6:.2f}", "", f"{plain_flip:.4f}", ""]]
    for rate in RATES:
        files = _export(ROOT, asset, scratch, *options, "--rdo", rate)
        flip, smaller = stage.flip(files), 1 - _bytes(files) / _bytes(plain)
        figures = f"{_bytes(files) / 1e6:.2f}", f"{smaller:.0%}", f"{flip:.4f}", f"{flip - plain_flip:+.4f}"
        rows.append([asset.name, plan, f"{rate:g}", *figures])
    return rows


def run() -> None:
    register()
    looks, rates = [], []
    with tempfile.TemporaryDirectory() as folder:
        scratch, release = Path(folder), Path(folder) / "release"
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(release, filter="data")
        for asset in ASSET_LIST:
            stage = Stage(asset)
            looks += _against_release(stage, asset, release, scratch)
            for plan in "BC7", "BC1":
                rates += _rates(stage, asset, scratch, plan)
    lower = f"Lower (target {LOWER_TARGET:.0%})"
    heading("Lit FLIP for equal bytes", "Scene", "Size", "Formats", "MB", "Uncompressed", "0.1.0", "Now", lower)
    for cells in looks:
        row(*cells)
    smaller, more = f"Smaller (target {SMALLER_TARGET:.0%})", f"More (at most {FLIP_ALLOWED})"
    heading("Rate-distortion, at full size", "Scene", "Format", "--rdo", "MB with zstd", smaller, "FLIP", more)
    for cells in rates:
        row(*cells)
