"""`python -m mipscope`."""

from .ui.cli.main import as_process

raise SystemExit(as_process())
