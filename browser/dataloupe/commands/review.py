"""`dataloupe review`"""

import argparse

from dataloupe.arguments import SOURCE_HELP, add_load_options, recipes


def run(words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="dataloupe review",
        description="Count, export or import the decisions about a dataset.",
    )
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    parser.add_argument(
        "--import", dest="inward", metavar="FILE", help="add the decisions in a file"
    )
    parser.add_argument("--export", dest="outward", metavar="FILE", help="write them as JSON Lines")
    add_load_options(parser)
    parsed = parser.parse_args(words)
    [recipe] = recipes([parsed.source], parsed)

    from dataloupe.reviewing import review

    decisions = review(recipe.source, **recipe.options)
    if parsed.inward:
        decisions.import_decisions(parsed.inward)
    if parsed.outward:
        decisions.export_decisions(parsed.outward)
    print(repr(decisions))
