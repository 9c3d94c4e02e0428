"""The example notebooks and the manual's examples run, and the manual leaves nothing out."""

import re
import shlex
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import dataloupe as dl
from dataloupe import cli
from dataloupe.server.listener import Server
from tests import datasets
from tests.scenes import write_faulty
from tests.servers import ROOT, free_port

MANUAL = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
PAGES = [page for page, text in MANUAL.items() if "```python" in text]
MANIFEST = b"image,label\ntrain/a/0.png,cat\ntrain/b/1.png,dog\n"
COMMANDS = sorted(
    line.partition("#")[0].strip()
    for text in MANUAL.values()
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    for line in block.splitlines()
    # Stores, clusters and the window have tests of their own.
    if line.startswith("dataloupe ") and not re.search("s3://|--window", line)
)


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
    exec("\n".join(re.findall(r"```python\n(.*?)```", MANUAL[page], re.DOTALL)), names)
    assert "dl" in names


def test_links_in_the_manual_lead_somewhere():
    for page, text in MANUAL.items():
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", text):
            target = (page.parent / name).resolve() if name else page
            headings = re.findall("^#+ (.*)", MANUAL.get(target, ""), re.MULTILINE)
            anchors = ["", *(each.lower().replace(" ", "-") for each in headings)]
            assert (target.exists(), anchor in anchors) == (True, True), (page.name, name, anchor)


def stand_in(word):
    """Write a small dataset of the kind that an example names, and return its path."""
    if "mnist" in word and "." not in word:
        return datasets.write_idx(Path("digits")).path
    if word == "cifar10":
        return datasets.write_cifar10(Path("batches")).path
    if word == "cifar100":
        return datasets.write_cifar100(Path("batches"), test=100).path
    if word in ("data", "~/data/pets"):
        return write_faulty(Path("pets"))
    if word.endswith(".tgz"):
        return datasets.pack(write_faulty(Path("photos")), Path("photos.tar.gz"))
    if word.endswith("train.csv"):
        return datasets.write_file(write_faulty(Path("kaggle")) / "train.csv", MANIFEST)
    if word == "probabilities.npy":
        np.save(word, np.full((5, 10), 0.1))
    return {"8642": free_port(), "coarse_label=fish": "coarse_label=coarse_0"}.get(word, word)


@pytest.mark.parametrize("line", COMMANDS)
def test_command_in_the_manual_runs(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Server, "wait", Server.stop)
    words = [str(stand_in(word)) for word in shlex.split(line)[1:]]
    words += ["--no-open"] * (words[0] not in cli._SUBCOMMANDS)
    assert cli.main(words) == (3 if "--fail-on" in words else 0)


@pytest.mark.parametrize("command", ["browse", *cli._SUBCOMMANDS])
def test_every_flag_is_documented(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")  # or a flag could be broken over two lines
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    flags = set(re.findall(r"(?<![\w-])--([a-z-]+)", capsys.readouterr().out))
    listed = " ".join(
        MANUAL[ROOT / f"docs/{name}.md"] for name in ("reference", "options", "datasets")
    )
    named = {name.replace("_", "-") for name in re.findall(r"`(?:--)?([\w-]+)", listed)}
    assert flags - named == set()


def test_every_public_name_is_in_the_reference():
    assert [n for n in dl.__all__ if f"`dl.{n}" not in MANUAL[ROOT / "docs/reference.md"]] == []
