"""How sources and their options are spelled on a command line."""

import argparse
import ast
import csv
import re
import shlex
from collections.abc import Sequence
from functools import partial
from typing import Any

from dataloupe_loaders.about import Recipe

SOURCE_HELP = "a catalog name, a file, folder or archive, or a URL"
DEFAULT_SOURCE = "catalog:captcha"
_NAMED_OPTIONS = {
    "format": "the format's name, where detection cannot tell",
    "splits": "the splits to keep, such as train,test,extra",
    "layout": "what each level of folders means, such as split/class or */class",
    "labels": "where labels come from: a column or an array, folder, filename or none",
    "label_kind": "classes, text or multi",
    "classes": "the class names in index order, with commas",
    "images": "the column or array that holds the images",
    "split_column": "the column that holds the splits, or none",
    "manifest": "the table of labels to use, or none",
    "root": "the folder that a manifest's paths start from",
    "encoding": "a manifest's encoding, such as cp1252",
    "separator": "a manifest's separator: a character, tab or space",
    "header_row": "the line of a manifest's header, or 0 for none",
    "sheet": "the sheet of a workbook",
    "decimal": "the decimal mark in fields: . or ,",
    "date_order": "dmy or mdy",
    "channels": "the side of an array's channel axis: first or last",
    "shape": "HEIGHT,WIDTH of images that are stored as flat rows",
    "value_range": "LOW,HIGH to show as black and white; write --value-range=-1,1",
    "variant": "which IDX dataset this is, such as kmnist or emnist-letters",
}
_AUDIT_OPTIONS = {
    "model": "a pretrained model on the Hugging Face hub or in a folder",
    "embeddings": "an NPY file of your own features, with a row for each sample",
    "train_splits": "the splits that others must not leak into (default: train,training,extra)",
    "duplicate_threshold": "the score from which duplicates and leaks are flagged",
    "label_threshold": "the score from which labels are flagged",
    "scheduler": "the address of a Dask scheduler, whose workers then read the images",
}
_LITERAL_OPTIONS = ("header_row", "shape", "value_range")
_TEXT_OPTIONS = {"alphabet", "sha256", *_NAMED_OPTIONS} - {*_LITERAL_OPTIONS}
_IN_PYTHON = re.compile(
    rf"""(?<![\w/-])({"|".join([*_NAMED_OPTIONS, *_AUDIT_OPTIONS])})=("[^"]*"|\([a-z, ]+\))?"""
)


def source_parser(command: str, description: str) -> argparse.ArgumentParser:
    """Start the parser of a subcommand that reads one source."""
    parser = argparse.ArgumentParser(prog=f"dataloupe {command}", description=description)
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    return parser


def add_load_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("overriding how the source is read")
    for name, explanation in _NAMED_OPTIONS.items():
        group.add_argument(_flag(name), type=partial(_value, name), metavar="X", help=explanation)
    group.add_argument(
        "-o",
        "--option",
        metavar="NAME=VALUE",
        type=_option,
        action="append",
        default=[],
        help="any other option of dl.load, such as count=500 or size=200,50",
    )


def add_audit_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the audit, the map and similar samples")
    for name, explanation in _AUDIT_OPTIONS.items():
        group.add_argument(
            _flag(name), type=float if "threshold" in name else str, metavar="X", help=explanation
        )


def add_attach_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("predictions or other columns of the first source").add_argument
    add(
        "--attach",
        "--predictions",
        metavar="FILE",
        action="append",
        default=[],
        help="a table or an NPY file",
    )
    add("--attach-split", metavar="SPLIT", help="the split that its rows are for")
    add(
        "--attach-classes",
        metavar="A,B",
        type=partial(_value, "classes"),
        help="the model's classes, in order",
    )


def attachments(parsed: argparse.Namespace) -> list[dict[str, Any]]:
    return [
        {"data": file, "split": parsed.attach_split, "classes": parsed.attach_classes}
        for file in parsed.attach
    ]


def audit_options(parsed: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(parsed, name) for name in _AUDIT_OPTIONS}


def recipes(sources: Sequence[str], parsed: argparse.Namespace) -> list[Recipe]:
    named = {name: value for name in _NAMED_OPTIONS if (value := getattr(parsed, name)) is not None}
    return [Recipe(source, named | dict(parsed.option)) for source in sources or [DEFAULT_SOURCE]]


def parse_sources(arguments: Sequence[str]) -> argparse.Namespace:
    """Read what follows --args in `panel serve`."""
    parser = argparse.ArgumentParser(prog="panel serve apps/dashboard.py --args")
    parser.add_argument("sources", nargs="*")
    parser.add_argument("--read-only", action=argparse.BooleanOptionalAction)
    add_load_options(parser)
    add_audit_options(parser)
    add_attach_options(parser)
    return parser.parse_intermixed_args(arguments)


def name_and_value(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not has_value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def with_flags(message: str) -> str:
    """Respell the options that a message names for Python as a command line takes them.

    >>> with_flags('Pass label_kind="multi", layout="*/class" or shape=(height, width).')
    "Pass --label-kind multi, --layout '*/class' or --shape HEIGHT,WIDTH."
    """

    def respell(found: re.Match[str]) -> str:
        value = found[2] or ""
        word = shlex.quote(value[1:-1]) if value[:1] == '"' else re.sub("[() ]", "", value.upper())
        rest = found.string[found.end() :][:1]
        return f"{_flag(found[1])} {word}".strip() + " " * (not value and rest not in " .,")

    return _IN_PYTHON.sub(respell, message)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _option(text: str) -> tuple[str, Any]:
    name, value = name_and_value(text)
    return name, _value(name, value)


def _value(name: str, text: str) -> Any:
    if name == "classes":
        return next(csv.reader([text]))
    try:
        return text if name in _TEXT_OPTIONS else ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text
