"""A dataset in a few lines of text."""

from collections.abc import Sequence

from dataloupe_loaders.dataset import Dataset


def describe(dataset: Dataset, *, most: int = 6) -> str:
    """Summarise a dataset without reading pixels, listing at most so many problems."""
    lines = [heading(dataset), *(f"  {name:<9}{text}" for name, text in facts(dataset, most=most))]
    return "\n".join(map(printable, lines))


def heading(dataset: Dataset) -> str:
    return f"{dataset.about.credit.title}: {plural(len(dataset), 'sample')}"


def facts(dataset: Dataset, *, most: int = 6) -> list[tuple[str, str]]:
    table = dataset.table
    sizes = table["split"].value_counts()
    problems = [f"{problem.path}: {problem.reason}" for problem in dataset.problems]
    if len(problems) > most:
        problems[most:] = [f"and {len(problems) - most:,} more"]
    rows = [
        ("splits", ", ".join(f"{name} {sizes[name]:,}" for name in dataset.splits)),
        ("labels", describe_labels(dataset)),
        ("images", describe_images(dataset)),
        ("fields", ", ".join(table.columns[3:])),
        *(("note", note) for note in dataset.about.notes),
        *(("problem", problem) for problem in problems),
    ]
    return [(name, text) for name, text in rows if text]


def describe_labels(dataset: Dataset) -> str:
    if coding := dataset.text_coding:
        kind = f"text of up to {plural(coding.max_length, 'character')} from {coding.alphabet}"
    elif classes := dataset.classes:
        kind = f"{plural(len(classes), 'class', 'classes')}: {abridged(classes)}"
    else:
        return "none"
    unlabelled = int(dataset.table["label"].isna().sum())
    return f"{kind}; {unlabelled:,} unlabelled" if unlabelled else kind


def describe_images(dataset: Dataset) -> str:
    shape = dataset.image_source.shape
    return describe_shape(shape) if shape else "files, decoded on demand"


def describe_shape(shape: tuple[int, ...]) -> str:
    channels = shape[2] if len(shape) == 3 else 1
    return f"{shape[1]}×{shape[0]} {('grey', 'grey with alpha', 'RGB', 'RGBA')[channels - 1]}"


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def abridged(names: Sequence[str], most: int = 10) -> str:
    return ", ".join([*names[:most], "…"] if len(names) > most else names)


def printable(text: str) -> str:
    """Spell out control characters, so that a file name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
