"""Builds a self-contained extension zip for each platform, from the tested versions in wheels.toml."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = "3.11", "3.13"  # those of blender.org's builds; a Linux distribution's Blender may have another
# Blender's name for each platform, and the wheel tags that it runs.
PLATFORMS = {
    "linux-x64": [f"manylinux_2_{minor}_x86_64" for minor in range(28, 4, -1)] + ["manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_14_0_arm64"],
    "macos-x64": ["macosx_13_0_x86_64"],
}
SOURCES = "__init__.py", "LICENSE", "README.md", "core/**/*.py", "core/**/*.css", "operators/**/*.py", "ui/**/*.py"


def tested_versions(platform: str) -> dict[str, str]:
    """The version of each wheel that the platform's zip holds, by name."""
    tables = tomllib.loads((ROOT / "tools/wheels.toml").read_text("utf-8"))
    return tables["every-platform"] | tables.get(platform, {})


def download_wheels(platform: str, pythons: Sequence[str], folder: Path) -> list[Path]:
    wanted = [f"{name}=={version}" for name, version in tested_versions(platform).items()]
    tags = [f"--platform={tag}" for tag in PLATFORMS[platform]]
    command = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--only-binary=:all:", f"--dest={folder}"]
    for python in pythons:
        if subprocess.call([*command, *tags, f"--python-version={python}", *wanted]):
            raise SystemExit(f"pip could not fetch the wheels of tools/wheels.toml for Python {python} on {platform}")
    return sorted(folder.iterdir())


def build(platform: str, out: Path, python: str | None = None) -> Path:
    """Build the zip for all of PYTHONS, or for just the given one."""
    manifest = (ROOT / "blender_manifest.toml").read_text("utf-8")
    suffix = f"-python{python}" if python else ""
    path = out / f"mipscope-{tomllib.loads(manifest)['version']}-{platform}{suffix}.zip"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        wheels = download_wheels(platform, [python] if python else PYTHONS, Path(folder))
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
    parser.add_argument("--python", metavar="X.Y", help=f"such as 3.14; default: {' and '.join(PYTHONS)} in one zip")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    if unknown := set(arguments.platforms) - set(PLATFORMS):
        parser.error(f"no platform {', '.join(unknown)}")
    for platform in arguments.platforms or PLATFORMS:
        print(build(platform, arguments.out, arguments.python))


if __name__ == "__main__":
    main()
