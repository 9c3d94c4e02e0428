"""Set up .venv and Chromium if need be, then run ruff, mypy and the tests.

Needs only Python 3.11 or later. Any arguments go to pytest.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def succeeds(*command):
    print("$", *command, flush=True)
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def has_chromium():
    if shutil.which("chromium") or succeeds(PYTHON, "-m", "playwright", "install", "chromium"):
        return True
    # Where Playwright's download is out of reach, Debian's package often is not.
    return (
        shutil.which("apt-get")
        and succeeds("apt-get", "update", "-qq")
        and succeeds("apt-get", "install", "-y", "-qq", "chromium")
    )


def main():
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[dev]"):
        return "Could not install the project."
    if not has_chromium():
        return "The tests need Chromium. Install it so that `chromium` is on the PATH."
    checks = [
        (PYTHON, "-m", "ruff", "check"),
        (PYTHON, "-m", "ruff", "format", "--check"),
        (PYTHON, "-m", "mypy"),
        (PYTHON.with_name("lint-imports"),),
        (PYTHON, "-m", "pytest", "-q", "-n", "2", "--dist", "loadfile", *sys.argv[1:]),
    ]
    return 0 if all(succeeds(*check) for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
