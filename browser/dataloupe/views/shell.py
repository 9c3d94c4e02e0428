"""The frame around the parts: header, tabs, search, and what is known of the dataset."""

from dataclasses import asdict, replace

from panel.viewable import Child

from dataloupe.views.part import StatePart
from dataloupe_loaders.summary import describe_images, describe_labels

_MOST_PROBLEMS = 200
_LONGEST_SEARCH = 200


class Shell(StatePart):
    histograms = Child()
    toolbar = Child()
    grid = Child()
    inspector = Child()
    splits = Child()
    picker = Child(doc="Stands in for the title when the browser has a page to itself.")
    address = Child(doc="Present only when the browser has a page to itself.")

    _module = "shell"
    _watched = ("query", "tab", "focus")

    def refresh(self) -> None:
        dataset = self.index.dataset
        self.send(
            "shell",
            title=dataset.about.credit.title,
            tab=self.state.tab,
            search=self.state.query.search,
            isInspecting=self.state.focus is not None,
            problems=len(dataset.problems),
            notes=len(dataset.about.notes),
        )

    def _do_tab(self, tab: str) -> None:
        self.state.tab = tab

    def _do_search(self, text: str) -> None:
        query = replace(self.state.query, search=str(text)[:_LONGEST_SEARCH])
        self.state.param.update(query=query, tab="samples")

    def _do_theme(self, theme: str) -> None:
        self.state.theme = theme

    def _do_about(self) -> None:
        dataset = self.index.dataset
        problems = dataset.problems
        self.send(
            "about",
            **asdict(dataset.about.credit),
            facts={
                "Samples": f"{len(dataset):,}",
                "Labels": describe_labels(dataset),
                "Images": describe_images(dataset),
                "Format": dataset.about.format,
            },
            notes=dataset.about.notes,
            problems=[asdict(problem) for problem in problems[:_MOST_PROBLEMS]],
            problemCount=len(problems),
        )
        self.refresh()
