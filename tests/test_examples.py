"""The example notebooks, and the Python in the manual, run as written."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.servers import ROOT

PAGES = [
    page
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if "```python" in page.read_text()
]


@pytest.mark.parametrize("path", sorted(ROOT.glob("apps/*.ipynb")), ids=lambda path: path.name)
def test_notebook_runs_and_shows_a_live_view(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any(
        "data-dataloupe-live" in output.get("data", {}).get("text/html", "") for output in outputs
    )
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda path: path.name)
def test_python_in_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)), names)
    assert "dl" in names


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
