"""`mipscope ARGS` and `blender -b -c mipscope ARGS` are this one program."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ...core.base.errors import EXPECTED, explain
from ...core.base.tasks import set_thread_limit
from .console import INTERRUPTED, NOTHING_DONE, say
from .parser import build_parser


def main(argv: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    try:
        arguments = build_parser().parse_args(argv)
        from ...operators.host import prepare
        from ..registration import register

        prepare(arguments.cache_dir)
        register()  # so that the choices saved in a .blend can be read
        set_thread_limit(arguments.threads)
        return int(import_module(f".{arguments.module}", __package__).run(arguments))
    except EXPECTED as error:
        say(f"mipscope: {explain(error)}")
        return NOTHING_DONE
    except SystemExit as done:  # --help
        return int(done.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        set_thread_limit(0)


def keep_stdout_for_results() -> None:
    """For the rest of the process, drop what Blender's own code logs to stdout."""
    sys.stdout.flush()
    sys.stdout = open(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def as_process(argv: Sequence[str] | None = None) -> int:
    keep_stdout_for_results()
    try:
        return main(sys.argv[1:] if argv is None else argv)
    finally:
        sys.stdout.flush()
