"""Mip chains and encoders against their peers, on the same threads and the same levels."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ispc_texcomp
import numpy as np
from checkout import ALBEDO, ASSETS, SHIP, command_line
from mipscope.core import MipChain
from mipscope.core.base.arrays import Array
from mipscope.core.base.tasks import drain, parallel, spans, thread_count
from mipscope.core.export.importance import COLOR_WEIGHTS, FILTERING
from mipscope.core.jobs.compare_formats import psnr
from mipscope.core.texture.codecs.blocks import as_rows, ispc_surface, whole_blocks
from mipscope.core.texture.codecs.decode import decode_level
from mipscope.core.texture.codecs.encode import LevelEncoder, encode_levels
from mipscope.core.texture.containers.reading import read_container
from mipscope.core.texture.encoded_chain import EncodedChain
from mipscope.core.texture.formats import FORMATS
from mipscope.core.texture.importance import Importance
from PIL import Image
from timing import best_time, race_heading, race_row, row

PHOTO = SHIP.parent / "textures/dutch_ship_medium_hull_diff_1k.jpg"


def _pixels(path: Path, mode: str = "RGBA") -> Array:
    return np.array(Image.open(path).convert(mode))


def _mip_chain(mode: str) -> None:
    image = Image.open(ALBEDO).convert(mode).resize((4096, 4096))

    def theirs() -> Any:
        levels = [image]
        while levels[-1].width > 1:
            levels.append(levels[-1].reduce(2))
        return levels

    (seconds, chain), (their_seconds, levels) = best_time(partial(MipChain.build, np.array(image))), best_time(theirs)
    gap = np.abs(chain.levels[2].astype(int) - np.array(levels[2])).mean()
    race_row(f"4K {mode} mip chain (Pillow)", seconds, their_seconds, 2, f"{gap:.1f}/255", gap < 2)


def _encode(levels: Any, name: str, quality: str, importance: Importance | None = None) -> list[Array]:
    return drain(encode_levels([LevelEncoder(level, FORMATS[name], True, quality, importance) for level in levels], ""))


def _psnr(level: Array, name: str, blocks: Array) -> float:
    decoded = decode_level(EncodedChain(FORMATS[name], True, level.shape[1], level.shape[0], (blocks,)), 0)
    return psnr(decoded[..., :3], level[..., :3])


def _ispc_bc7(levels: Any, profile: Any) -> list[Array]:
    settings = ispc_texcomp.BC7EncSettings.from_profile(profile)

    def encode(rows: Array) -> bytes:
        return ispc_texcomp.compress_blocks_bc7(ispc_surface(whole_blocks(rows, (4, 4))), settings)

    return [
        as_rows(b"".join(parallel(encode, [level[rows] for rows in spans(len(level), 32)])), 16) for level in levels
    ]


def _timed_psnr(levels: Any, name: str, encode: Callable[[], list[Array]]) -> tuple[float, float]:
    seconds, blocks = best_time(encode, 3)
    return seconds, _psnr(levels[0], name, blocks[0])


def _bc7(label: str, levels: Any) -> None:
    profiles = "ultrafast", "veryfast", "fast", "basic"
    peers = {each: _timed_psnr(levels, "bc7", partial(_ispc_bc7, levels, each)) for each in profiles}
    for quality, target in ("fast", 1), ("balanced", 2), ("best", 2):
        seconds, ours = _timed_psnr(levels, "bc7", partial(_encode, levels, "bc7", quality))
        nearest = "ultrafast" if quality == "fast" else min(profiles, key=lambda each: abs(peers[each][1] - ours))
        theirs = peers[nearest][1]
        agreement = f"{ours:.2f} against {theirs:.2f} dB" + " (missed)" * (ours < theirs - 0.2)
        race_row(
            f"BC7 {quality}, {label} (ispc {nearest})", seconds, peers[nearest][0], target, agreement, ours > theirs - 1
        )
    # A scene's blocks give up PSNR for a better look, so they race the profile that `balanced` matches.
    in_scene = Importance(COLOR_WEIGHTS, filtering=FILTERING)
    seconds, ours = _timed_psnr(levels, "bc7", partial(_encode, levels, "bc7", "balanced", in_scene))
    their_seconds, theirs = peers["veryfast"]
    agreement = f"{ours:.2f} against {theirs:.2f} dB"
    race_row(f"BC7 for a scene, {label} (ispc veryfast)", seconds, their_seconds, 2, agreement, ours > theirs - 4)


def _astc(levels: Any, folder: Path) -> None:
    """The peer's time is its own figure for coding alone, without its start or its files."""
    for index, level in enumerate(levels):
        Image.fromarray(level).save(folder / f"{index}.png", compress_level=0)
    for block in "4x4", "8x8":
        seconds, ours = _timed_psnr(levels, f"astc-{block}", partial(_encode, levels, f"astc-{block}", "balanced"))
        their_seconds = 0.0
        for index in reversed(range(len(levels))):
            command = [
                "astcenc",
                "-cs",
                folder / f"{index}.png",
                folder / "out.astc",
                block,
                "-medium",
                "-j",
                str(thread_count()),
            ]
            runs = (subprocess.check_output(command, text=True) for _ in range(2))
            their_seconds += min(float(printed.partition("Coding time:")[2].split()[0]) for printed in runs)
        theirs = _psnr(levels[0], f"astc-{block}", as_rows((folder / "out.astc").read_bytes()[16:], 16))
        race_row(
            f"ASTC {block} chain (astcenc medium)",
            seconds,
            their_seconds,
            1,
            f"{ours:.2f} against {theirs:.2f} dB",
            ours > theirs - 0.5,
        )


def _folder(folder: Path) -> None:
    """Whole processes; the peer runs once a file, as many at a time as there are threads."""
    sources = [*sorted((ASSETS / "images").glob("ldr-rgb*.png")), *sorted(PHOTO.parent.glob("*diff*"))]
    files = [folder / "in" / f"{index}.png" for index in range(20)]
    files[0].parent.mkdir()
    for index, file in enumerate(files):
        Image.open(sources[index % len(sources)]).rotate(90 * (index // len(sources))).save(file)
    for name in "bc1", "bc3":

        def ours(name: str = name) -> None:
            shutil.rmtree(folder / "ours", ignore_errors=True)
            command = [
                *command_line(),
                "export",
                folder / "in",
                "--out",
                folder / "ours",
                "--format",
                name,
                "--role",
                "color",
            ]
            subprocess.run(command, check=True, capture_output=True)

        def theirs(file: Path, name: str = name) -> None:
            subprocess.run(
                ["nvcompress", "-nocuda", "-color", f"-{name}", file, folder / f"{file.stem}.dds"],
                check=True,
                capture_output=True,
            )

        seconds, their_seconds = best_time(ours, 3)[0], best_time(partial(parallel, theirs, files), 1)[0]
        scores = [
            np.mean(
                [
                    psnr(decode_level(read_container(place / f"{file.stem}.dds"), 0)[..., :3], _pixels(file, "RGB"))
                    for file in files
                ]
            )
            for place in (folder / "ours", folder)
        ]
        agreement = "{:.2f} against {:.2f} dB".format(*scores) + " (missed)" * int(scores[0] < scores[1] - 0.5)
        race_row(
            f"20 PNGs to {name.upper()} DDS (nvcompress)",
            seconds,
            their_seconds,
            4,
            agreement,
            scores[0] > scores[1] - 2,
        )


def run() -> None:
    race_heading("Textures", "Peer")
    for mode in "RGB", "RGBA":
        _mip_chain(mode)
    albedo = MipChain.build(_pixels(ALBEDO)).levels
    _bc7("2K albedo", albedo)
    _bc7("1K photograph", MipChain.build(_pixels(PHOTO)).levels)
    for program, race in ("astcenc", partial(_astc, albedo)), ("nvcompress", _folder):
        if not shutil.which(program):
            row(f"{program} is not installed", *[""] * 5)
            continue
        with tempfile.TemporaryDirectory() as folder:
            race(Path(folder))
