"""`dataloupe info`"""

import json

from dataloupe.arguments import add_load_options, recipes, source_parser


def run(words: list[str]) -> None:
    parser = source_parser("info", "Say what a dataset holds.")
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
