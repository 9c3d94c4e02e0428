"""The `dataloupe` command. Each subcommand imports what it needs, so that the others stay quick."""

import argparse
import gc
import json
import sys
from collections.abc import Callable, Sequence

from dataloupe.arguments import add_load_options, recipes
from dataloupe_loaders.errors import DatasetError

_SOURCE_HELP = "a catalog name, a file, folder or archive, or a URL"
_EPILOG = """other commands:
  dataloupe list                  the datasets that load by name
  dataloupe info SOURCE [--json]  what a dataset holds
  dataloupe cache [--clear]       what is stored on disk, and where
"""


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    commands: dict[str, Callable[[list[str]], None]] = {
        "list": _list,
        "info": _info,
        "cache": _cache,
    }
    try:
        if words and words[0] in commands:
            commands[words[0]](words[1:])
        else:
            _browse(words)
    except DatasetError as error:
        from dataloupe_loaders.summary import printable

        print(f"dataloupe: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _browse(words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="dataloupe",
        description="See an image dataset before you train on it.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "sources", metavar="SOURCE", nargs="*", help=f"{_SOURCE_HELP} (default: captcha)"
    )
    parser.add_argument("--port", type=int, help="the port to listen on (default: a free one)")
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)"
    )
    parser.add_argument("--no-open", action="store_true", help="print the URL without opening it")
    parser.add_argument(
        "--allow-origin",
        metavar="HOST[:PORT]",
        action="append",
        default=[],
        help="the public name of a proxy in front of this server",
    )
    add_load_options(parser)
    parsed = parser.parse_intermixed_args(words)
    first, *others = recipes(parsed.sources, parsed)

    # Imports create many objects and no garbage; collecting meanwhile costs a tenth of the start.
    gc.disable()
    from dataloupe_loaders.loading import load

    dataset = load(first.source, **first.options)
    from dataloupe.server.command import Server

    server = Server(
        [dataset, *others], host=parsed.host, port=parsed.port, origins=parsed.allow_origin
    )
    gc.freeze()
    gc.enable()
    print(f"{dataset!r}\n\nOpen {server.url}\nPress Ctrl+C to stop.", flush=True)
    server.run(open_browser=not parsed.no_open)


def _list(words: list[str]) -> None:
    argparse.ArgumentParser(
        prog="dataloupe list", description="List the datasets that load by name."
    ).parse_args(words)
    from dataloupe.reports import catalog_text

    print(catalog_text())


def _info(words: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="dataloupe info", description="Say what a dataset holds.")
    parser.add_argument("source", metavar="SOURCE", help=_SOURCE_HELP)
    parser.add_argument("--json", action="store_true", help="print it for programs")
    add_load_options(parser)
    parsed = parser.parse_args(words)
    [recipe] = recipes([parsed.source], parsed)
    from dataloupe.info import info, info_text
    from dataloupe_loaders.loading import load

    dataset = load(recipe.source, **recipe.options)
    print(json.dumps(info(dataset), indent=2) if parsed.json else info_text(dataset))


def _cache(words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="dataloupe cache", description="Show or free the disk space in use."
    )
    parser.add_argument("--clear", action="store_true", help="remove converted data and statistics")
    parser.add_argument("--clear-downloads", action="store_true", help="remove downloaded files")
    parsed = parser.parse_args(words)
    from dataloupe.reports import clear, storage_text
    from dataloupe_loaders.home import cache_folder, downloads_folder

    if parsed.clear:
        clear(cache_folder())
    if parsed.clear_downloads:
        clear(downloads_folder())
    print(storage_text())
