"""`dataloupe info`"""

import argparse
import json

from dataloupe.arguments import SOURCE_HELP, add_load_options, recipes


def run(words: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="dataloupe info", description="Say what a dataset holds.")
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    parser.add_argument("--json", action="store_true", help="print it for programs")
    parser.add_argument(
        "--check", action="store_true", help="decode every image, to find unreadable ones"
    )
    add_load_options(parser)
    parsed = parser.parse_args(words)
    [recipe] = recipes([parsed.source], parsed)

    from dataloupe.commands.info_report import info, info_text
    from dataloupe_loaders.loading import load

    dataset = load(recipe.source, **recipe.options)
    if parsed.check:
        dataset.check()
    print(json.dumps(info(dataset), indent=2) if parsed.json else info_text(dataset))
