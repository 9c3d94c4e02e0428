"""`dataloupe review`"""

from dataloupe.arguments import add_load_options, recipes, source_parser


def run(words: list[str]) -> None:
    parser = source_parser("review", "Count, export or import the decisions about a dataset.")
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
