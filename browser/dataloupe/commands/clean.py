"""`dataloupe clean`"""

from dataloupe.arguments import add_load_options, recipes, source_parser


def run(words: list[str]) -> None:
    parser = source_parser("clean", "Save a copy of a dataset with its review applied.")
    add = parser.add_argument
    add("out", metavar="OUT", help="a new folder, or an .npz file")
    add(
        "--as", dest="form", choices=("folder", "jsonl", "parquet", "npz"), help="(default: folder)"
    )
    add("--overwrite", action="store_true", help="replace an earlier result of this command")
    add_load_options(parser)
    parsed = parser.parse_args(words)
    [recipe] = recipes([parsed.source], parsed)

    from dataloupe.exporting.saving import save
    from dataloupe.reviewing import review

    decisions = review(recipe.source, **recipe.options)
    reviewed = decisions.apply()
    dataset = reviewed.readable()
    path = save(dataset, parsed.out, format=parsed.form, overwrite=parsed.overwrite)
    print(f"{decisions!r}\nWrote {len(dataset):,} of {len(decisions.dataset):,} samples to {path}.")
    if unreadable := len(reviewed) - len(dataset):
        print(f"Left out {unreadable:,} that cannot be read; `dataloupe info --check` names them.")
