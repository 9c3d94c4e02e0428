"""Count bars for splits, labels and other facets, which filter on click."""

from dataloupe.facets import CHARACTER, LENGTH, POSITION, Facet, Positions
from dataloupe.query import UNLABELLED
from dataloupe.views.palette import split_colours
from dataloupe.views.part import StatePart
from dataloupe_loaders.tables import NO_SPLIT

_POINTLESS = ([UNLABELLED], [NO_SPLIT])
_TITLES = {LENGTH: "Text length", CHARACTER: "Contains", POSITION: "Character by position"}


class Histograms(StatePart):
    """Each bar shows the samples that match the other filters, against its total."""

    _module = "histograms"
    _watched = ("query", "is_measured")

    def _do_ready(self) -> None:
        self.send("facets", facets=[_describe(facet) for facet in self._facets()])
        self.refresh()

    def refresh(self) -> None:
        facets, state = self._facets(), self.state
        self.send(
            "counts",
            counts=[state.result.counts(facet).tolist() for facet in facets],
            chosen=[state.query.values(facet.name) for facet in facets],
        )

    def _do_toggle(self, name: str, value: str, keepOthers: bool) -> None:
        facet = self.index.facets[name]
        self.state.query = self.state.query.toggled(facet.name, str(value), keep_others=keepOthers)

    def _do_clear(self, name: str) -> None:
        self.state.query = self.state.query.where({self.index.facets[name].name: ()})

    def _facets(self) -> list[Facet]:
        facets = [each for each in self.index.facets.values() if each.categories not in _POINTLESS]
        # Coarse groupings go above the labels, which may take all the height that is left.
        return sorted(facets, key=lambda facet: facet.name == "label")


def _describe(facet: Facet) -> dict[str, object]:
    is_split = facet.name == "split"
    return {
        "name": facet.name,
        "title": _TITLES.get(facet.name, facet.name.replace("_", " ").capitalize()),
        "categories": facet.categories,
        "totals": facet.totals.tolist(),
        "colours": list(split_colours(facet.categories).values()) if is_split else None,
        "alphabet": list(facet.alphabet) if isinstance(facet, Positions) else None,
    }
