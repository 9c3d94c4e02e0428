"""A real JupyterLab on loopback, for tests and benchmarks."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import nbformat

from tests import servers

_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}


class Lab:
    def __init__(self, folder, port):
        self.folder, self.port, self.count = folder, port, 0

    def notebook(self, *cells):
        """Write a new notebook, and return its URL."""
        self.count += 1
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / f"{self.count}.ipynb")
        # A path prefix, as behind JupyterHub, and a workspace that no other test has used.
        lab = f"http://127.0.0.1:{self.port}/user/me/lab"
        return f"{lab}/workspaces/w{self.count}/tree/{self.count}.ipynb?token=t"


@contextmanager
def jupyter_lab():
    port = servers.free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for plugin, values in _SETTINGS.items():
            path = folder / ".config/lab/user-settings" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        words = ["-m", "jupyterlab", "--no-browser", "--allow-root", "--expose-app-in-browser"]
        words += ["--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=t"]
        words += ["--ServerApp.base_url=/user/me/", "--LabApp.extension_manager=readonly"]
        places = {
            f"JUPYTER_{kind.upper()}_DIR": str(folder / f".{kind}") for kind in ("config", "data")
        }
        with servers.process(words, "is running at", cwd=folder, **places):
            yield Lab(folder, port)


def run_cell(page, number):
    """Run a cell as Shift+Enter does, and return it once the kernel has finished it."""
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    run = """async (number) => {
        jupyterapp.shell.currentWidget.content.activeCellIndex = number;
        await jupyterapp.commands.execute("notebook:run-cell");
    }"""
    page.evaluate(run, number)
    return page.locator(".jp-CodeCell").nth(number)
