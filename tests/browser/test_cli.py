import json
import socket
import subprocess
import sys

import pytest

from dataloupe.cli import main
from dataloupe_loaders.catalog import catalog
from tests import datasets


def run(capsys, *words):
    status = main([str(word) for word in words])
    printed = capsys.readouterr()
    return status, printed.out, printed.err


def test_list_names_the_whole_catalog(capsys):
    _, out, _ = run(capsys, "list")
    assert [line.split()[0] for line in out.splitlines()[1:]] == list(catalog())
    assert "170MB" in out


def test_info_counts_labels_by_split(capsys, pets, tmp_path):
    _, out, _ = run(capsys, "info", tmp_path / "pets", "--json")
    assert json.loads(out)["label_counts"]["test"] == {"ant": 3, "bee": 3, "cat": 0}
    _, out, _ = run(capsys, "info", tmp_path / "pets")
    assert ["cat", "3", "0"] in [line.split() for line in out.splitlines()]


def test_options_reach_the_loader_with_their_types(capsys):
    options = ["-o", "count=7", "-o", "size=90,40", "-o", "alphabet=123"]
    info = json.loads(run(capsys, "info", "captcha", "--json", *options)[1])
    assert (info["samples"], info["shape"], info["alphabet"]) == (7, [40, 90, 3], "123")


def test_control_characters_do_not_reach_the_terminal(capsys, tmp_path):
    datasets.write_class_folders(tmp_path, classes=("a\x1b[2J", "b"))
    _, out, _ = run(capsys, "info", tmp_path)
    assert "\x1b" not in out
    assert "a\\x1b[2J" in out


def test_clearing_the_cache_keeps_downloads(capsys, digits, home):
    download = datasets.write_file(home / "downloads/mnist/file", b"x" * 2000)
    assert any((home / "cache").iterdir())
    _, out, _ = run(capsys, "cache", "--clear")
    assert not (home / "cache").exists()
    assert "2.00kB" in out
    run(capsys, "cache", "--clear-downloads")
    assert not download.exists()


def command(*words):
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, timeout=60, check=False
    )


def test_bad_source_gives_one_line_and_no_traceback():
    done = command("-m", "dataloupe", "mnsit", "--no-open")
    assert done.returncode == 1
    assert done.stderr.startswith("dataloupe: 'mnsit'")
    assert len(done.stderr.splitlines()) == 1


def test_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = command("-m", "dataloupe", "--no-open", "--port", port)
    assert done.returncode == 1
    assert done.stderr.startswith(f"dataloupe: Cannot listen on 127.0.0.1:{port}")


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [(["--help"], "numpy"), (["list"], "numpy"), (["info", "captcha"], "bokeh")],
)
def test_commands_import_only_what_they_need(words, unwanted):
    done = command("-X", "importtime", "-m", "dataloupe", *words)
    assert done.returncode == 0
    assert "dataloupe.cli" in done.stderr
    assert unwanted not in done.stderr


def test_the_flag_that_a_message_names_settles_it(capsys, tmp_path):
    datasets.write_tree(tmp_path, "p/1.png", "q/1.png")
    datasets.write_file(tmp_path / "labels.csv", b"id,label\n1,x")
    assert "--root" in run(capsys, "info", tmp_path)[2]
    account = json.loads(run(capsys, "info", tmp_path, "--root", "q", "--json")[1])["account"]
    assert (account["seen"], account["unlisted"], account["unchecked"]) == (3, ["p/1.png"], 2)


def test_check_finds_unreadable_images(capsys, tmp_path):
    datasets.write_file(tmp_path / "a.png", b"")
    assert "a.png: the file is empty" in run(capsys, "info", tmp_path, "--check")[1]
