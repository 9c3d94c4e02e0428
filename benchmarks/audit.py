"""How well the audit finds what is known to be wrong with public datasets."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import dataloupe as dl
from tests.scenes import ALTERATIONS

Rows = Iterator[tuple[str, str]]
_PLANTED = 450


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("--truth", type=Path, required=True, help="the folder of published faults")
    for name, what in {
        "cifar-png": "all of CIFAR-10 as split/class/name.png",
        "cifar-batches": "CIFAR-10's batches, for the run with a model",
        "mnist": "MNIST",
        "fashion": "Fashion-MNIST",
        "flowers": "all 3,670 flowers",
    }.items():
        parser.add_argument(f"--{name}", type=Path, help=what)
    parsed = parser.parse_args()
    print("| Measure | Result |\n|---|---|")
    for source, measure in (
        (parsed.cifar_png, _cifar_leaks),
        (parsed.mnist, _mnist),
        (parsed.flowers, _flowers),
        (parsed.fashion, _flipped_labels),
        (parsed.cifar_batches, _crowd_labels),
    ):
        for row in measure(source, parsed.truth) if source else ():
            print("| {} | {} |".format(*row), flush=True)


def _cifar_leaks(source: Path, truth: Path) -> Rows:
    known = pd.read_csv(truth / "cifar10-leaks.csv")["test_path"]
    table = dl.audit(source).table.set_index("id")
    top = table["leak_score"].nlargest(2 * len(known)).index
    yield (
        f"CIFAR-10: of {len(known)} known leaks, in the top {len(top)}",
        str(known.isin(top).sum()),
    )
    yield (
        "CIFAR-10: known leaks flagged, of all flagged",
        f"{table['is_leak'][known].sum()} of {table['is_leak'].sum()}",
    )


def _mnist(source: Path, truth: Path) -> Rows:
    errors = pd.read_csv(truth / "mnist-label-errors.csv")["test_index"]
    test = dl.audit(source).split("test").table
    yield "MNIST: test samples flagged as leaks", f"{test['is_leak'].mean():.2%}"
    found = errors.isin(test["label_score"].nlargest(100).index).sum()
    yield f"MNIST: of {len(errors)} known label errors, in the test set's top 100", str(found)


def _flowers(source: Path, truth: Path) -> Rows:
    dataset = dl.load(source)
    table = dl.audit(dataset).table
    exact = table[table["duplicate_score"] == 1]
    conflicts = exact["is_label_conflict"].sum() // 2
    yield (
        "Flowers: identical pairs, and label conflicts among them",
        f"{len(exact) // 2} and {conflicts}",
    )
    rows = np.random.default_rng(1).choice(len(dataset), _PLANTED, replace=False).tolist()
    alterations = [*ALTERATIONS.values()] * _PLANTED
    copies = [
        alter(Image.fromarray(dataset.image(row)))
        for row, alter in zip(rows, alterations, strict=False)
    ]
    groups = (
        dl.audit({"train": dataset, "test": copies})
        .table["duplicate_group"]
        .to_numpy(float, na_value=np.nan)
    )
    yield (
        f"Flowers: of {_PLANTED} altered copies, grouped with their original",
        f"{np.mean(groups[rows] == groups[len(dataset) :]):.1%}",
    )


def _flipped_labels(source: Path, truth: Path) -> Rows:
    images, labels = dl.load(source)[:10_000].arrays()
    found = []
    for seed in range(5):
        random, given = np.random.default_rng(100 + seed), labels.copy()
        flipped = random.choice(len(labels), 100, replace=False)
        given[flipped] = (labels[flipped] + random.integers(1, 10, 100)) % 10
        top = dl.audit(images, labels=given).table["label_score"].nlargest(100).index
        found.append(str(np.isin(flipped, top).sum()))
    yield "Fashion-MNIST: of 100 flipped labels, in the top 100, for five seeds", ", ".join(found)


def _crowd_labels(source: Path, truth: Path) -> Rows:
    labels = pd.read_csv(truth / "cifar10n-batch1.csv")
    images = dl.load(source)[: len(labels)].arrays(only="images")
    audited = dl.audit(images, labels=labels["noisy_label"], model="facebook/dinov2-small")
    ranks = audited.table["label_score"].rank()[labels["noisy_label"] != labels["clean_label"]]
    auroc = (ranks.mean() - (len(ranks) + 1) / 2) / (len(labels) - len(ranks))
    yield "CIFAR-10N's first 10,000 with dinov2-small: AUROC", f"{auroc:.3f}"


if __name__ == "__main__":
    main()
