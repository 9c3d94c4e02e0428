"""Count bars for splits, labels and other facets, which filter on click."""

from collections.abc import Mapping

from dataloupe.facets import Facet
from dataloupe.page import messages
from dataloupe.views.part import StatePart


class Histograms(StatePart):
    """Each bar shows the samples that match the other filters, against its total."""

    _module = "histograms"
    _watched = ("query", "stage")

    _known: Mapping[str, Facet] | None = None

    def _do_ready(self) -> None:
        self._known = None
        self.refresh()

    def refresh(self) -> None:
        everything, state = self.index.facets, self.state
        facets = messages.shown_facets(everything)
        if everything is not self._known:  # an audit adds one
            self._known = everything
            self.send("facets", facets=[messages.facet(facet) for facet in facets])
        self.send(
            "counts",
            counts=[state.result.counts(facet).tolist() for facet in facets],
            chosen=[state.query.values(facet.name) for facet in facets],
        )

    def _do_toggle(self, name: str, value: str, keepOthers: bool) -> None:
        facet = self.index.facets[name]
        self.state.query = self.state.query.toggled(facet.name, value, keep_others=keepOthers)

    def _do_foresee(self, name: str, value: str) -> None:
        facet, query = self.index.facets[name], self.state.query
        self.state.foresee([query.toggled(facet.name, value, keep_others=False)])

    def _do_clear(self, name: str) -> None:
        self.state.query = self.state.query.where({self.index.facets[name].name: ()})
