"""`dataloupe audit`"""

import argparse
import json
import sys
from pathlib import Path

from dataloupe.arguments import (
    add_attach_options,
    add_audit_options,
    add_load_options,
    attachments,
    audit_options,
    recipes,
    source_parser,
    with_flags,
)
from dataloupe_loaders.errors import DatasetError

FOUND_STATUS = 3
_CHECKS = {
    "leaks": "leak",
    "duplicates": "duplicate",
    "conflicts": "label conflict",
    "labels": "suspect label",
    "unreadable": "unreadable",
    "blank": "blank",
    "dark": "dark",
    "blown-out": "blown out",
    "blurry": "blurry",
    "size": "odd size",
    "shape": "odd shape",
    "mode": "odd colour mode",
    "outliers": "outlier",
    "shift": "shift",
}
_SUFFIXES = (".json", ".csv", ".parquet", ".html")


def run(words: list[str]) -> int:
    parsed = _parser().parse_args(words)
    [recipe] = recipes([parsed.source], parsed)
    targets = [Path(name).expanduser() for name in parsed.out]
    if wrong := [target for target in targets if target.suffix.lower() not in _SUFFIXES]:
        raise DatasetError(f"{wrong[0]}: the name must end in one of {', '.join(_SUFFIXES)}.")

    from dataloupe.auditing import audit, summary
    from dataloupe.predicting import with_attachments
    from dataloupe_loaders.loading import load

    dataset = with_attachments(load(recipe.source, **recipe.options), attachments(parsed))
    if targets:
        from dataloupe.exporting.findings import check_targets, write_findings

        check_targets(targets, dataset)
    audited = audit(dataset, **audit_options(parsed))
    if parsed.json:
        print(json.dumps(summary.as_json(audited.report), indent=2))
    else:
        print(with_flags(repr(audited)))
    for target in targets:
        print(write_findings(audited.report, target), file=sys.stderr)

    found = {finding.kind for finding in audited.findings}
    for name in parsed.fail_on:
        if reason := audited.not_checked.get(_CHECKS[name]):
            warning = f"dataloupe: --fail-on {name} could not be checked, as {reason}"
            print(with_flags(warning), file=sys.stderr)
    if failed := [name for name in parsed.fail_on if _CHECKS[name] in found]:
        print(f"dataloupe: failed on {', '.join(failed)}.", file=sys.stderr)
    return FOUND_STATUS if failed else 0


def _checks(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if unknown := [name for name in names if name not in _CHECKS]:
        raise argparse.ArgumentTypeError(f"no check {unknown[0]!r}; there are {', '.join(_CHECKS)}")
    return names


def _parser() -> argparse.ArgumentParser:
    parser = source_parser("audit", "Find what is wrong with a dataset.")
    add = parser.add_argument
    add("--json", action="store_true", help="print the result for programs")
    add(
        "--out",
        metavar="FILE",
        action="append",
        default=[],
        help=".json, .csv or .parquet with every row, or .html for a gallery of the findings",
    )
    add(
        "--fail-on",
        metavar="CHECKS",
        type=_checks,
        action="extend",
        default=[],
        help=f"exit with {FOUND_STATUS} if any of these finds something: {', '.join(_CHECKS)}",
    )
    add_attach_options(parser)
    add_audit_options(parser)
    add_load_options(parser)
    return parser
