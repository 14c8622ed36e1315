"""Where a worker finds the paths of home, which is the machine that wrote the job."""

import json
import re
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from ...base.errors import InputError

PATH_FORMATS = {"POSIX": PurePosixPath, "WINDOWS": PureWindowsPath}
RULES_VERSION = "pathmapping-1.0"


class Mounts(NamedTuple):
    pairs: tuple[tuple[PurePath, PurePath], ...] = ()  # a folder, and where it is to be found

    def moved(self, path: str) -> str:
        """The deepest folder that holds the path decides."""
        for old, new in sorted(self.pairs, key=lambda pair: -len(pair[0].parts)):
            if type(old)(path).is_relative_to(old):
                return str(new.joinpath(*type(old)(path).relative_to(old).parts))
        return path

    def reworded(self, message: str) -> str:
        """Our messages have their paths in quotation marks."""
        return re.sub(r'"([^"]+)"', lambda match: f'"{self.moved(match[1])}"', message) if self.pairs else message


def read_mounts(file: Path | None) -> Mounts:
    """From the path mapping rules that Open Job Description gives each task."""
    try:
        content = json.loads(file.read_bytes()) if file else {}
        if content == {}:
            return Mounts()
        if content["version"] != RULES_VERSION:
            raise ValueError
        return Mounts(
            tuple(
                (PATH_FORMATS[rule["source_path_format"].upper()](rule["source_path"]), Path(rule["destination_path"]))
                for rule in content["path_mapping_rules"]
            )
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f'"{file}" holds no path mapping rules. Write them as Open Job Description\'s {RULES_VERSION}'
        ) from None
