"""How much each label is contradicted by a classifier that never saw it, and by the neighbours."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dataloupe.auditing.features import Vectors, in_chunks, unit
from dataloupe.jobs import in_order
from dataloupe_loaders.images import WORKERS
from dataloupe_loaders.progress import reporting

FEWEST_IN_CLASS = 5
_FOLDS = 5
_LANDMARKS = 1200
_RIDGE = 0.5
_ROWS_AT_ONCE = 4096
_LEAST_SKILL = 0.7
"""The share of the way from guessing to being always right that the classifier must come."""
_LEAST_RECALL = 0.5
_MODEL_WEIGHT = 0.6


@dataclass(frozen=True)
class Opinions:
    scores: NDArray[np.float32]
    """From 0 to 1, or NaN for a sample that is not judged."""
    suggested: NDArray[np.intp]
    """The likeliest other class, or -1."""
    is_judged: NDArray[np.bool_]
    """Whether the sample's class is recognised well enough for its label to be doubted."""
    accuracy: float
    """Averaged over the classes."""

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.full(count, np.nan, np.float32), np.full(count, -1), np.zeros(count, bool), 0)


def judge_labels(
    vectors: Vectors, codes: NDArray[Any], neighbours: NDArray[Any]
) -> Opinions | None:
    """Judge the labels, where -1 is none. Returns None with fewer than two classes to learn."""
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    is_learnt = sizes >= FEWEST_IN_CLASS
    if is_learnt.sum() < 2:
        return None
    rows = np.flatnonzero((codes >= 0) & is_learnt[codes])
    learnt = np.flatnonzero(is_learnt)
    labelled = vectors if len(rows) == len(vectors) else vectors[rows]
    fit, rival, choice, is_right = _cross_validated(labelled, learnt.searchsorted(codes[rows]))
    padded = np.append(codes, -1)

    def support_of(some: slice) -> Any:
        return _support(codes[rows[some], None], padded[neighbours[rows[some]]], sizes)

    support = in_chunks(support_of, len(rows), _ROWS_AT_ONCE, "Judging labels")
    scores, suggested = np.full(len(codes), np.nan, np.float32), np.full(len(codes), -1)
    scores[rows] = ((rival - fit - 0.2 * np.log(support + 0.01) + 2) / 3.9).clip(0, 1)
    suggested[rows] = learnt[choice]
    return Opinions(scores.round(4), suggested, *_recognised(codes, rows, is_right))


def with_model(own: Opinions, codes: NDArray[Any], probabilities: NDArray[np.float32]) -> Opinions:
    """Let a model's probabilities lead, for the samples that have them."""
    rows = np.flatnonzero((codes >= 0) & ~np.isnan(probabilities[:, 0]))
    if not len(rows):
        return own
    others, places = probabilities[rows], (np.arange(len(rows)), codes[rows])
    given, others[places] = others[places], -1
    theirs = (1 + others.max(axis=1) - given) / 2
    scores, suggested = own.scores.copy(), own.suggested.copy()
    blended = _MODEL_WEIGHT * theirs + (1 - _MODEL_WEIGHT) * scores[rows]
    scores[rows] = np.where(own.is_judged[rows], blended, theirs)
    suggested[rows] = others.argmax(axis=1)
    is_judged, accuracy = _recognised(codes, rows, theirs < 0.5)
    best_accuracy = max(accuracy, own.accuracy)
    return Opinions(scores.round(4), suggested, is_judged | own.is_judged, best_accuracy)


def _recognised(codes: Any, rows: Any, is_right: Any) -> tuple[NDArray[np.bool_], float]:
    """Return which samples are of classes that a judge of rows knows well, and its accuracy."""
    sizes = np.bincount(codes[rows])
    recalls = np.bincount(codes[rows], is_right) / sizes.clip(1)
    accuracy, chance = float(recalls[sizes > 0].mean()), 1 / max(2, int((sizes > 0).sum()))
    is_judged = np.zeros(len(codes), bool)
    if accuracy - chance >= _LEAST_SKILL * (1 - chance):
        is_judged[rows] = (recalls >= _LEAST_RECALL)[codes[rows]]
    return is_judged, accuracy


def _support(own: Any, theirs: Any, sizes: Any) -> Any:
    """Return the share of neighbours with a sample's label, as if no class were commoner."""
    # A class of ten cannot fill fifty places.
    is_counted = (theirs >= 0) & (np.arange(theirs.shape[1]) < sizes[own] // 2)
    weights = is_counted * np.minimum(1, sizes[own] / sizes[theirs].clip(1)).astype(np.float32)
    return (weights * (theirs == own)).sum(axis=1) / weights.sum(axis=1).clip(1e-6)


def _cross_validated(vectors: Vectors, codes: Any) -> tuple[Any, ...]:
    """Fit kernel ridge regression on landmarks, with every class weighing the same.

    Returns how well each sample's outputs fit its own class, its best other output and that
    class, and whether its own is the highest. A fold is left out by subtracting its sums.
    """
    from scipy.linalg import solve
    from scipy.sparse import csr_array

    sizes = np.bincount(codes)
    ranks = _shuffled_ranks(codes, sizes)
    landmarks = vectors[np.argsort(ranks, kind="stable")[: min(_LANDMARKS, 300 + len(codes) // 8)]]
    weights = np.sqrt(sizes.mean() / sizes).astype(np.float32)[codes]
    folds = [np.flatnonzero(ranks % _FOLDS == fold) for fold in range(_FOLDS)]
    chunks = [
        (fold, rows[start : start + _ROWS_AT_ONCE])
        for fold, rows in enumerate(folds)
        for start in range(0, len(rows), _ROWS_AT_ONCE)
    ]

    def kernel(some: Vectors) -> Any:
        values = some @ landmarks.T
        return np.expm1(values, out=values) / np.float32(np.e)

    grams = np.zeros((_FOLDS, len(landmarks), len(landmarks)))
    targets = np.zeros((_FOLDS, len(landmarks), len(sizes)))
    fit, rival = np.zeros((2, len(codes)), np.float32)
    choice, is_right = np.zeros(len(codes), np.intp), np.zeros(len(codes), bool)

    def sums(chunk: tuple[int, Any]) -> tuple[int, Any, Any]:
        fold, rows = chunk
        weighted = kernel(vectors[rows]) * weights[rows, None]
        places = codes[rows], np.arange(len(rows))
        hot = csr_array((weights[rows], places), (len(sizes), len(rows)))
        return fold, weighted.T @ weighted, (hot @ weighted).T

    def judge(models: list[Any], usual: Any, chunk: tuple[int, Any]) -> None:
        fold, rows = chunk
        outputs, places = kernel(vectors[rows]) @ models[fold], (np.arange(len(rows)), codes[rows])
        is_right[rows] = outputs.argmax(axis=1) == codes[rows]
        fit[rows] = outputs[places] + np.vecdot(np.sqrt(outputs.clip(0)), usual[codes[rows]])
        # Weighing lifted the rare classes, which must not turn their neighbours into suspects.
        outputs *= np.sqrt(np.minimum(1, sizes / sizes[codes[rows], None]))
        outputs[places] = -np.inf
        rival[rows], choice[rows] = outputs.max(axis=1), outputs.argmax(axis=1)

    with reporting("Judging labels", 2 * len(chunks), " steps") as report:
        summed = in_order(ThreadPoolExecutor(WORKERS), sums, chunks)
        for done, (fold, square, target) in enumerate(summed, start=1):
            grams[fold] += square
            targets[fold] += target
            report(done)
        gram = grams.sum(axis=0) + _RIDGE * (kernel(landmarks) + 0.05 * np.eye(len(landmarks)))
        target = targets.sum(axis=0)
        models = [
            solve(gram - grams[fold], target - targets[fold], assume_a="sym").astype(np.float32)
            for fold in range(_FOLDS)
        ]
        # What the outputs usually are for each class: a shirt is expected to look like a T-shirt.
        usual = unit(np.sqrt((target.T @ np.mean(models, axis=0)).clip(0)))
        judged = in_order(ThreadPoolExecutor(WORKERS), partial(judge, models, usual), chunks)
        for done, _ in enumerate(judged, start=len(chunks) + 1):
            report(done)
    return fit, rival, choice, is_right


def _shuffled_ranks(codes: Any, sizes: Any) -> NDArray[np.intp]:
    """Number the samples of each class from 0, in a random order that is the same on every run."""
    shuffled = np.random.RandomState(0).permutation(len(codes))
    by_class = shuffled[np.argsort(codes[shuffled], kind="stable")]
    ranks = np.empty(len(codes), np.intp)
    ranks[by_class] = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return ranks
