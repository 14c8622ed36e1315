"""The groups of arguments that commands share, and the settings that they become."""

import argparse
import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar

from ...core.base.errors import InputError
from ...core.base.limits import MAX_FRAMES, check_view_size
from ...core.base.options import Settings
from ...core.render.settings import Shading
from ...core.texture.sampling.settings import Sampler

Record = TypeVar("Record", bound=Settings)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help")


def add_options(
    parser: Any, record: type[Settings], names: Iterable[str], flag: str = "", unless_given: str = "", **metavars: str
) -> None:
    """Each option's flag is its name, unless `flag` gives another.

    `unless_given` words a default that the command works out itself; the argument is then None until it is given.
    """
    options = dict(record.options())
    for name in names:
        option, spelling = options[name], flag or "--" + name.replace("_", "-")
        words = option.description[0].lower() + option.description[1:].replace("%", "%%")
        if isinstance(option.default, bool):
            parser.add_argument(spelling, dest=name, action="store_true", help=words)
            continue
        if option.choices:
            words += f": {', '.join(option.choices)}"
        if unless_given or option.default:
            default = f"{option.default:g}" if isinstance(option.default, float) else option.default
            words += f" (default: {unless_given or default})"
        parser.add_argument(
            spelling,
            dest=name,
            type=_checked(option, spelling),
            default=None if unless_given else option.default,
            metavar=metavars.get(name, "NAME" if isinstance(option.default, str) else "N"),
            help=words,
        )


def _checked(option: Any, flag: str) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            value = type(option.default)(text)
        except ValueError:
            value = text
        try:
            option.check(flag, value)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error).removeprefix(flag + " ")) from None
        return value

    return convert


def settings_from(arguments: argparse.Namespace, record: type[Record], **others: Any) -> Record:
    values = {name: getattr(arguments, name, None) for name, _ in record.options()}
    return record(**{name: value for name, value in values.items() if value is not None} | others)


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)):
        raise argparse.ArgumentTypeError(f'"{text}" is not a size. Write it as 1920x1080')
    try:
        check_view_size(int(match[1]), int(match[2]))
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return int(match[1]), int(match[2])


def _frames(text: str) -> range:
    match = re.fullmatch(r"(-?\d{1,6})(?:-(-?\d{1,6}))?(?::([1-9]\d{0,6}))?", text)
    frames = range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1)) if match else range(0)
    if not 0 < len(frames) <= MAX_FRAMES:
        raise argparse.ArgumentTypeError(
            f'"{text}" is not a range of 1 to {MAX_FRAMES} frames. Write it as 1-250 or 1-250:10'
        )
    return frames


def comma_list(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def add_view(parser: argparse.ArgumentParser, size_default: str = "the scene's") -> Any:
    group = parser.add_argument_group("view")
    group.add_argument("--camera", default="", metavar="NAME|all", help="default: the scene's active camera")
    group.add_argument("--frames", type=_frames, metavar="A-B[:STEP]", help="default: the current frame")
    group.add_argument("--size", type=_size, metavar="WxH", help=f"default: {size_default}")
    return group


def add_sampler(parser: argparse.ArgumentParser, anisotropy_default: str = "") -> None:
    group = parser.add_argument_group("sampler")
    add_options(group, Sampler, ["filter"])
    add_options(group, Sampler, ["max_anisotropy"], unless_given=anisotropy_default)
    add_options(group, Sampler, ("model", "bias", "min_lod", "max_lod"))
    add_options(group, Shading, ("derivatives",))


def shading_from(arguments: argparse.Namespace) -> Shading:
    return settings_from(arguments, Shading, sampler=settings_from(arguments, Sampler))
