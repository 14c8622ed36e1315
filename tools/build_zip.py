"""Builds a self-contained extension zip for each platform and Python, from the tested versions in wheels.toml.

Blender reads a zip's Python from its wheels' names. So it refuses the wrong zip, and picks the right one from a
repository, whose index `blender -c extension server-generate --repo-dir dist` writes.
"""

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
# Blender's name for each platform, and the wheel tags that it runs.
PLATFORMS = {
    "linux-x64": [f"manylinux_2_{minor}_x86_64" for minor in range(28, 4, -1)] + ["manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_12_0_arm64"],  # the oldest macOS that numba runs on, as the README says
    "macos-x64": ["macosx_10_15_x86_64"],
}
# blender.org's builds have Python 3.11 up to Blender 5.0, and then 3.13; its last for Intel Macs is 4.5.
# A Linux distribution builds Blender for its own Python.
PYTHONS = {
    "linux-x64": ["3.11", "3.13", "3.14", "3.15"],
    "windows-x64": ["3.11", "3.13"],
    "macos-arm64": ["3.11", "3.13"],
    "macos-x64": ["3.11"],
}
SOURCES = "__init__.py", "LICENSE", "README.md", "core/**/*.py", "core/**/*.css", "operators/**/*.py", "ui/**/*.py"


def tested_versions(platform: str) -> dict[str, str]:
    """The version of each wheel that the platform's zip holds, by name."""
    tables = tomllib.loads((ROOT / "tools/wheels.toml").read_text("utf-8"))
    return tables["every-platform"] | tables.get(platform, {})


def requirements(platform: str) -> list[str]:
    return [f"{name}=={version}" for name, version in tested_versions(platform).items()]


def download_wheels(platform: str, python: str, folder: Path) -> list[Path]:
    tags = [f"--python-version={python}", *(f"--platform={tag}" for tag in PLATFORMS[platform])]
    command = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--only-binary=:all:", f"--dest={folder}"]
    if subprocess.call([*command, *tags, *requirements(platform)]):
        raise SystemExit(f"pip could not fetch the wheels of tools/wheels.toml for Python {python} on {platform}")
    return sorted(folder.iterdir())


def build(platform: str, python: str, out: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text("utf-8")
    path = out / f"mipscope-{tomllib.loads(manifest)['version']}-{platform}-python{python}.zip"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        wheels = download_wheels(platform, python, Path(folder))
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
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("platforms", nargs="*", metavar="PLATFORM", help=f"any of {', '.join(PLATFORMS)}; default: all")
    parser.add_argument("--python", metavar="X.Y", help="such as 3.12; default: each that Blender comes with there")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    if unknown := set(arguments.platforms) - set(PLATFORMS):
        parser.error(f"no platform {', '.join(unknown)}")
    for platform in arguments.platforms or PLATFORMS:
        for python in [arguments.python] if arguments.python else PYTHONS[platform]:
            print(build(platform, python, arguments.out))


if __name__ == "__main__":
    main()
