"""Pairs that are one picture: exact copies by their hash, near ones by search and overlay."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dataloupe.auditing.alignment import agreement, overlay
from dataloupe.auditing.features import Projection, Vectors, edges, in_chunks, mirrored
from dataloupe.auditing.neighbours import Searcher
from dataloupe.scanning.records import Records, are_readable
from dataloupe.scanning.survey import Survey
from dataloupe_loaders.images import Rows

_NEAREST = 16
_CROWD_FROM = 8
"""Neighbours from this rank on show how alike unrelated images are around a sample."""
_DENSE_CROWD = 0.6
"""Among images as alike as handwritten ones of the digit 1, a small difference counts for more."""
_LEAST_ROOM = 0.15
_LEAST_MARGINS, _LEAST_MIRRORED_MARGINS = [0.2, 0.28, 0.35, 0.35], [0.3, 0.35]
"""By rank: how much of the way from the crowd to a perfect match earns a pair its overlay."""
_FEW_IMAGES = 500
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.79, 0.98
_HIGHEST_INEXACT = 0.999


@dataclass(frozen=True)
class Twins:
    """Scored pairs of rows. 1 is an exact copy."""

    first: Rows
    second: Rows
    scores: NDArray[np.float32]

    def __add__(self, other: "Twins") -> "Twins":
        return Twins(
            np.concatenate([self.first, other.first]),
            np.concatenate([self.second, other.second]),
            np.concatenate([self.scores, other.scores]),
        )

    def where(self, mask: NDArray[np.bool_]) -> "Twins":
        return Twins(self.first[mask], self.second[mask], self.scores[mask])

    def best(self, count: int) -> tuple[NDArray[np.float32], Rows]:
        """Return each row's highest score as the first of a pair, and its partner there or -1."""
        order = np.lexsort((-self.second, self.scores))
        scores, partners = np.zeros(count, np.float32), np.full(count, -1)
        _, last = np.unique(self.first[order][::-1], return_index=True)
        chosen = order[::-1][last]
        scores[self.first[chosen]] = self.scores[chosen]
        partners[self.first[chosen]] = self.second[chosen]
        return scores, partners

    def both_ways(self) -> "Twins":
        return self + Twins(self.second, self.first, self.scores)

    def groups(self, count: int, threshold: float) -> NDArray[np.intp]:
        """Return each row's group or -1. Larger groups come first, and then closer ones."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        kept = self.where(self.scores >= threshold)
        links = coo_array((kept.scores, (kept.first, kept.second)), (count, count))
        _, components = connected_components(links, directed=False)
        sizes, closest = np.bincount(components), np.zeros(components.max(initial=0) + 1)
        np.maximum.at(closest, components[kept.first], kept.scores)
        ranks = np.argsort(np.lexsort((-closest, -sizes)))
        return np.where(sizes[components] > 1, ranks[components], -1)


@dataclass(frozen=True)
class TwinSearch:
    duplicates: Twins
    leaks: Twins
    """From a sample outside training to one inside."""
    threshold: float
    """The score from which a pair is one picture, which is higher where all pictures are alike."""


def find_twins(
    survey: Survey, edge_vectors: NDArray[Any], is_training: NDArray[np.bool_]
) -> TwinSearch:
    records = survey.records
    readable = np.flatnonzero(are_readable(records))
    originals = _copy_among(records, readable, readable)
    distinct = readable[originals == readable]
    inside, outside = readable[is_training[readable]], readable[~is_training[readable]]
    near, threshold = _near_twins(survey, edge_vectors, distinct, inside, outside)

    in_training = _copy_among(records, outside, inside)
    exact_leaks = _exact(outside[in_training >= 0], in_training[in_training >= 0])
    # A near twin of one exact copy is that of them all, on either side.
    original_of = np.arange(len(records))
    original_of[readable] = originals
    both = near.both_ways()
    partners = _copy_among(records, both.second, inside)
    into_training = Twins(both.first, partners, both.scores).where(partners >= 0)
    scores, chosen = into_training.best(len(records))
    near_leaks = Twins(outside, chosen[original_of[outside]], scores[original_of[outside]])
    duplicates = near + _exact(readable[originals != readable], originals[originals != readable])
    return TwinSearch(duplicates, exact_leaks + near_leaks.where(near_leaks.second >= 0), threshold)


def _exact(first: Rows, second: Rows) -> Twins:
    return Twins(first, second, np.ones(len(first), np.float32))


def _copy_among(records: Records, rows: Rows, others: Rows) -> Rows:
    """Return, for each row, the first of others with the same pixels, or -1."""
    digests, firsts = np.unique(records["digest"][others], return_index=True)
    places = pd.Index(digests).get_indexer(pd.Index(records["digest"][rows]))
    return np.asarray(np.append(others[firsts], -1)[places])


def _near_twins(
    survey: Survey, edge_vectors: Vectors, distinct: Rows, inside: Rows, outside: Rows
) -> tuple[Twins, float]:
    if len(distinct) < 2:
        return _exact(distinct[:0], distinct[:0]), _LOWEST_THRESHOLD
    project = Projection.whitening(edge_vectors, distinct)
    search = partial(_candidates, edge_vectors, project)
    candidates, crowd = search(distinct, distinct, "Looking for duplicates")
    if len(inside) and len(outside) and not Searcher.is_exact(len(distinct), len(distinct)):
        # Leaks matter most, and with fewer samples to ask for, the search can be more thorough.
        askers = np.unique(_copy_among(survey.records, outside, distinct))
        others = np.unique(_copy_among(survey.records, inside, distinct))
        candidates = pd.concat([candidates, search(askers, others, "Looking for leaks")[0]])
    usual = float(np.quantile(crowd, 0.9))
    # A crowd far denser than is usual in this dataset is a large group of true copies.
    candidates["crowd"] = candidates["crowd"].clip(upper=usual + 0.1)
    threshold = np.clip(round(1 - 0.6 * (1 - usual) ** 2, 2), _LOWEST_THRESHOLD, _HIGHEST_THRESHOLD)
    return _scored(candidates, survey, project), float(threshold)


def _candidates(
    edge_vectors: Vectors, project: Projection, askers: Rows, others: Rows, task: str
) -> tuple[pd.DataFrame, Any]:
    """Return the neighbours that stand out, as they are or in a mirror, and from what crowd."""

    def vectors(some: Any, rows: Rows = askers, view: Any = np.asarray) -> Vectors:
        return project(view(edge_vectors[rows[some]]))

    searcher = Searcher(in_chunks(partial(vectors, rows=others), len(others), 4096))
    if askers is others:
        straight = searcher.around_each(_NEAREST, task)
        in_mirror = partial(vectors, view=mirrored)
        flipped = searcher.nearest(in_mirror, len(askers), 2, f"{task} in a mirror")
        searches = [(straight, _LEAST_MARGINS), (flipped, _LEAST_MIRRORED_MARGINS)]
    else:
        straight = searcher.nearest(vectors, len(askers), _NEAREST, task)
        searches = [(straight, _LEAST_MARGINS)]
    crowd = straight.likeness[:, _CROWD_FROM:].mean(axis=1).clip(0, 1 - _LEAST_ROOM)
    # Where most samples have a look-alike, as handwritten digits do, it takes more to stand out.
    best_margins = (straight.likeness[:, 0] - crowd) / (1 - crowd)
    usual = min(np.quantile(best_margins, 0.8), max(_LEAST_MARGINS))
    found = []
    for near, least in searches:
        likeness, places = near.likeness[:, : len(least)], near.rows[:, : len(least)]
        margins = (likeness - crowd[:, None]) / (1 - crowd[:, None])
        is_wanted = margins >= np.maximum(least, usual)
        if len(askers) <= _FEW_IMAGES:
            is_wanted[:, :2] = True
        asker, rank = np.nonzero(is_wanted & (places >= 0) & (others[places] != askers[:, None]))
        ends = np.sort([askers[asker], others[places[asker, rank]]], axis=0)
        columns = {"first": ends[0], "second": ends[1], "is_mirrored": near is not straight}
        columns |= {"likeness": likeness[asker, rank], "crowd": crowd[asker]}
        found.append(pd.DataFrame(columns))
    return pd.concat(found), crowd


def _scored(candidates: pd.DataFrame, survey: Survey, project: Projection) -> Twins:
    pairs = candidates.groupby(["first", "second", "is_mirrored"], as_index=False).max()
    first, second, is_mirrored, before, crowd = (column.to_numpy() for _, column in pairs.items())

    def compare(some: slice) -> Any:
        one, other = (survey.grey(rows[some]).astype(np.float32) for rows in (first, second))
        other[is_mirrored[some]] = other[is_mirrored[some], :, ::-1]
        one, other = overlay(one, other)
        edge_likeness = np.vecdot(project(edges(one)), project(edges(other)))
        return 0.65 * agreement(one, other) + 0.35 * edge_likeness

    overlaid = in_chunks(compare, len(pairs), 64, "Comparing look-alikes") if len(pairs) else before
    # Likeness before the overlay counts too, unless the overlay leaves next to no difference.
    difference = np.minimum(1 - (0.7 * overlaid + 0.3 * before), 4 * (1 - overlaid))
    difference *= np.maximum(1, (1 - _DENSE_CROWD) / (1 - crowd)) ** 2
    # A mirror gives chance a second try.
    scores = (1 - difference * (1 + is_mirrored)).clip(0, _HIGHEST_INEXACT)
    return Twins(first, second, scores.astype(np.float32).round(4))
