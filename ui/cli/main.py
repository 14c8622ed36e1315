"""`mipscope ARGS` and `blender -b -c mipscope ARGS` are this one program."""

import gc
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from ...core.base.errors import EXPECTED, explain
from ...core.base.memo import set_budget
from ...core.base.tasks import set_thread_limit
from ...core.base.version import VERSION
from .console import INTERNAL_ERROR, INTERRUPTED, NOTHING_DONE, say
from .interrupts import stop_if_interrupted, watching_for_interrupts
from .parser import build_parser
from .start_up import start_up


def _run(argv: Sequence[str]) -> int:
    arguments = build_parser().parse_args(argv)
    start_up(arguments)
    set_thread_limit(arguments.threads)
    set_budget(arguments.cache_mb * 10**6)
    return int(import_module(f".{arguments.module}", __package__).run(arguments))


def main(argv: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    try:
        try:
            return _run(argv)
        finally:
            set_thread_limit(0)
            set_budget(0)
            stop_if_interrupted()  # whatever result or error has become of it
    except EXPECTED as error:
        say(f"mipscope: {explain(error)}")
        return NOTHING_DONE
    except SystemExit as done:  # --help
        return int(done.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        say(traceback.format_exc())
        say(f"mipscope: This is a bug in Mipscope {VERSION}. Please report it, with the command and the lines above")
        return INTERNAL_ERROR


def keep_stdout_for_results() -> None:
    """For the rest of the process, drop what Blender's own code logs to stdout."""
    sys.stdout.flush()
    sys.stdout = open(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def as_process(argv: Sequence[str] | None = None) -> int:
    keep_stdout_for_results()
    try:
        with watching_for_interrupts():
            return main(sys.argv[1:] if argv is None else argv)
    finally:
        sys.stdout.flush()
        if "bpy" not in sys.modules:  # which has to be freed to shut down
            gc.freeze()  # or Python spends a fifth of a second on collecting numba before it exits
