"""Builds a self-contained extension zip for each platform: `python3 tools/build_zip.py [PLATFORM…] [--out DIR]`."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = "3.11", "3.13"
# Blender's name for each platform, and the wheel tags that it runs.
PLATFORMS = {
    "linux-x64": [f"manylinux_2_{minor}_x86_64" for minor in range(28, 4, -1)] + ["manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_14_0_arm64"],
    "macos-x64": ["macosx_13_0_x86_64"],
}
SOURCES = "__init__.py", "LICENSE", "README.md", "core/**/*.py", "core/**/*.css", "operators/**/*.py", "ui/**/*.py"


def download_wheels(platform: str, folder: Path) -> list[Path]:
    """Fetch every dependency but those that Blender ships: a second numpy would shadow its own for all add-ons."""
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    wanted = [each for each in wanted if not each.startswith("bpy")]
    wanted += ["colorama"] * platform.startswith("windows")  # tqdm's, on a condition that pip tests on this machine
    for python in PYTHONS:
        command = [sys.executable, "-m", "pip", "download", "-qq", "--only-binary=:all:", f"--python-version={python}"]
        tags = [f"--platform={tag}" for tag in PLATFORMS[platform]]
        subprocess.run([*command, *tags, f"--dest={folder}", *wanted], check=True)
    return sorted(wheel for wheel in folder.iterdir() if not wheel.name.startswith(("numpy-", "zstandard-")))


def build(platform: str, out: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text("utf-8")
    path = out / f"mipscope-{tomllib.loads(manifest)['version']}-{platform}.zip"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        wheels = download_wheels(platform, Path(folder))
        listing = json.dumps([f"./wheels/{wheel.name}" for wheel in wheels], indent=2)
        additions = f'platforms = ["{platform}"]\nwheels = {listing}\n'
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("blender_manifest.toml", re.sub(r"# tools/build_zip.*", additions, manifest))
            for source in sorted(found for pattern in SOURCES for found in ROOT.glob(pattern)):
                archive.write(source, source.relative_to(ROOT).as_posix())
            for wheel in wheels:
                archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="*", metavar="PLATFORM", help=f"any of {', '.join(PLATFORMS)}; default: all")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    if unknown := set(arguments.platforms) - set(PLATFORMS):
        parser.error(f"no platform {', '.join(unknown)}")
    for platform in arguments.platforms or PLATFORMS:
        print(build(platform, arguments.out))


if __name__ == "__main__":
    main()
