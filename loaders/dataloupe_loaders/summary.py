"""A dataset in a few lines of text."""

from dataloupe_loaders.account import Account
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.wording import abridged, plural, printable


def describe(dataset: Dataset, *, most: int = 6) -> str:
    """Summarise a dataset without reading pixels, listing at most so many problems."""
    lines = [heading(dataset), *(f"  {name:<9}{text}" for name, text in facts(dataset, most=most))]
    return "\n".join(map(printable, lines))


def heading(dataset: Dataset) -> str:
    return f"{dataset.about.credit.title}: {plural(len(dataset), 'sample')}"


def facts(dataset: Dataset, *, most: int = 6) -> list[tuple[str, str]]:
    table, account, unchecked = dataset.table, dataset.about.account, dataset.unchecked
    sizes = table["split"].value_counts()
    problems = [f"{problem.path}: {problem.reason}" for problem in dataset.problems]
    if len(problems) > most:
        problems[most:] = [f"and {len(problems) - most:,} more"]
    still_unchecked = f"; {unchecked:,} still unchecked" if unchecked else ""
    unlisted = account.unlisted
    rows = [
        ("splits", ", ".join(f"{name} {sizes[name]:,}" for name in dataset.splits)),
        ("labels", describe_labels(dataset)),
        ("images", describe_images(dataset) + still_unchecked),
        ("fields", ", ".join(table.columns[3:])),
        ("layout", account.layout),
        ("files", describe_files(account)),
        *(
            ("ignored", f"{len(paths):,} × {reason}: {abridged(paths, 3)}")
            for reason, paths in account.ignored.items()
        ),
        ("no row", f"{len(unlisted):,}: {abridged(unlisted, 3)}" if unlisted else ""),
        *(("note", note) for note in dataset.about.notes),
        *(("problem", problem) for problem in problems),
    ]
    return [(name, text) for name, text in rows if text]


def describe_files(account: Account) -> str:
    if account.indexed is None:
        return ""
    seen, indexed, ignored = account.seen, account.indexed, account.ignored_count
    return f"{seen:,} seen = {indexed:,} indexed + {ignored:,} ignored"


def describe_labels(dataset: Dataset) -> str:
    if coding := dataset.text_coding:
        count = len(coding.alphabet)
        alphabet = coding.alphabet if count <= 100 else f"{count:,} kinds"
        kind = f"text of up to {plural(coding.max_length, 'character')} from {alphabet}"
    elif classes := dataset.classes:
        several = ", several a sample" if dataset.is_multilabel else ""
        kind = f"{plural(len(classes), 'class', 'classes')}{several}: {abridged(classes)}"
    else:
        return "none"
    unlabelled = int(dataset.table["label"].isna().sum())
    return f"{kind}; {unlabelled:,} unlabelled" if unlabelled else kind


def describe_images(dataset: Dataset) -> str:
    shape = dataset.image_source.shape
    return describe_shape(shape) if shape else "decoded on demand"


def describe_shape(shape: tuple[int, ...]) -> str:
    channels = shape[2] if len(shape) == 3 else 1
    return f"{shape[1]}×{shape[0]} {('grey', 'grey with alpha', 'RGB', 'RGBA')[channels - 1]}"
