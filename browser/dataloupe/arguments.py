"""How sources and their options are spelled on a command line."""

import argparse
import ast
from collections.abc import Sequence
from typing import Any

from dataloupe_loaders.about import Recipe

SOURCE_HELP = "a catalog name, a file, folder or archive, or a URL"
DEFAULT_SOURCE = "catalog:captcha"
_NAMED_OPTIONS = {
    "format": "the format's name, where detection cannot tell",
    "labels": "where a folder's labels come from: folder, filename or none",
    "splits": "the splits to keep, such as train,test,extra",
    "variant": "which IDX dataset this is, such as kmnist or emnist-letters",
}
_TEXT_OPTIONS = ("alphabet", "sha256")


def add_load_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the source")
    for name, explanation in _NAMED_OPTIONS.items():
        group.add_argument(f"--{name}", help=explanation)
    group.add_argument(
        "-o",
        "--option",
        metavar="NAME=VALUE",
        type=_option,
        action="append",
        default=[],
        help="any other option of dl.load, such as count=500 or size=200,50",
    )


def recipes(sources: Sequence[str], parsed: argparse.Namespace) -> list[Recipe]:
    named = {name: value for name in _NAMED_OPTIONS if (value := getattr(parsed, name))}
    return [Recipe(source, named | dict(parsed.option)) for source in sources or [DEFAULT_SOURCE]]


def parse_sources(arguments: Sequence[str]) -> list[Recipe]:
    """Read what follows --args in `panel serve`."""
    parser = argparse.ArgumentParser(prog="panel serve apps/dashboard.py --args")
    parser.add_argument("sources", nargs="*")
    add_load_options(parser)
    parsed = parser.parse_intermixed_args(arguments)
    return recipes(parsed.sources, parsed)


def name_and_value(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not has_value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def _option(text: str) -> tuple[str, Any]:
    name, value = name_and_value(text)
    if name == "classes":
        return name, value.split(",")
    try:
        return name, value if name in _TEXT_OPTIONS else ast.literal_eval(value)
    except (SyntaxError, ValueError):
        return name, value
