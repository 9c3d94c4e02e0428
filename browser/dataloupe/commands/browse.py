"""`dataloupe [SOURCE ...]`"""

import argparse
import gc
import os
import signal
from functools import partial
from importlib import import_module

from dataloupe.arguments import (
    SOURCE_HELP,
    add_attach_options,
    add_audit_options,
    add_load_options,
    attachments,
    audit_options,
    recipes,
    with_flags,
)
from dataloupe_loaders.walking import start_walking

_EPILOG = """other commands:
  dataloupe list                   the datasets that load by name
  dataloupe info SOURCE [--json]   what a dataset holds
  dataloupe audit SOURCE           what is wrong with it
  dataloupe review SOURCE          count, export or import your decisions
  dataloupe clean SOURCE OUT       a copy with those decisions applied
  dataloupe export SOURCE OUT      a gallery (.html), contact sheet (.png) or table
  dataloupe cache [--clear]        what is stored on disk, and where
"""


def run(words: list[str]) -> None:
    parsed = _parser().parse_intermixed_args(words)

    # Imports create many objects and no garbage; collecting meanwhile costs a tenth of the start.
    gc.disable()
    for folder in filter(os.path.isdir, parsed.sources[:1]):
        start_walking(os.path.abspath(folder))  # noqa: PTH100
        import_module("dataloupe.server.page")  # which takes about as long as a million names
    from dataloupe.library import Library
    from dataloupe.predicting import with_attachments
    from dataloupe.server.window import load_toolkit, run_window
    from dataloupe_loaders.loading import load

    toolkit = load_toolkit() if parsed.window else None
    datasets = [load(each.source, **each.options) for each in recipes(parsed.sources, parsed)]
    datasets[0] = with_attachments(datasets[0], attachments(parsed))
    from dataloupe.server.launch import open_privately
    from dataloupe.server.listener import Server
    from dataloupe.server.page import page

    server = Server(host=parsed.host, port=parsed.port, origins=parsed.allow_origin)
    library = Library(
        datasets,
        can_open=server.is_private and not parsed.read_only,
        auditing=audit_options(parsed),
    )
    library.visit(library.default_key)
    server.start(partial(page, library, parsed.read_only))
    gc.freeze()
    gc.enable()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    ending = "Close the window" if toolkit else "Press Ctrl+C"
    print(f"{with_flags(repr(datasets[0]))}\n\nOpen {server.url}\n{ending} to stop.", flush=True)
    if toolkit:
        run_window(toolkit, server.url, library)
        server.stop()
        return
    if not parsed.no_open:
        open_privately(server.url)
    server.wait()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dataloupe",
        description="See an image dataset before you train on it.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sources", metavar="SOURCE", nargs="*", help=f"{SOURCE_HELP} (default: captcha)")
    add("--port", type=int, help="the port to listen on (default: a free one)")
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--no-open", action="store_true", help="print the URL without opening it")
    add("--window", action="store_true", help="open a window of its own, not a browser tab")
    add(
        "--allow-origin",
        metavar="HOST[:PORT]",
        action="append",
        default=[],
        help="the public name of a proxy in front of this server",
    )
    add("--read-only", action="store_true", help="let visitors decide, attach and open nothing")
    add_attach_options(parser)
    add_audit_options(parser)
    add_load_options(parser)
    return parser
