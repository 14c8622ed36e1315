"""`mipscope inspect`."""

import json
from argparse import Namespace

from ...core.jobs.inspect import describe, extract
from ...core.present.columns import columns
from ...core.texture.containers.reading import read_container
from .console import DONE, run_job

SPACES = {True: "sRGB", False: "linear", None: "color space not stated"}


def run(arguments: Namespace) -> int:
    stored = read_container(arguments.file)
    facts = describe(stored)
    if arguments.extract:
        run_job(extract(stored, arguments.file.stem, arguments.extract))
    if arguments.json:
        print(json.dumps(facts, indent=2))
        return DONE
    print(f"{stored.format.label}, {SPACES[stored.srgb]}, {stored.width}×{stored.height}, {stored.nbytes:,} bytes\n")
    rows = ((k, "{}×{}".format(*level["size"]), f"{level['bytes']:,}") for k, level in enumerate(facts["levels"]))
    print(*columns(("Level", "Size", "Bytes"), rows), sep="\n")
    return DONE
