"""The `dataloupe` command."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from dataloupe_loaders.errors import DatasetError

_SUBCOMMANDS = ("list", "info", "audit", "review", "clean", "export", "cache")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    name = words.pop(0) if words and words[0] in _SUBCOMMANDS else "browse"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console's code page is narrow
    try:
        status: int | None = import_module(f"dataloupe.commands.{name}").run(words)
    except DatasetError as error:
        from dataloupe.arguments import with_flags
        from dataloupe_loaders.wording import printable

        print(f"dataloupe: {printable(with_flags(str(error)))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0
