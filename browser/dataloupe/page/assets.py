"""The page's code as text, since a notebook has no URL to load modules from."""

import re
from functools import cache
from pathlib import Path

_PAGE = Path(__file__).with_name("web")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+)\.js";\n', re.MULTILINE)


@cache
def read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def script(*modules: str) -> str:
    """Join modules and those that they import into one, each before its importers.

    They then share a scope, so their top-level names must differ.
    """
    sources: dict[str, str] = {}

    def include(module: str) -> None:
        if module not in sources:
            source = read(f"{module}.js")
            for dependency in _IMPORT.findall(source):
                include(dependency)
            sources[module] = _IMPORT.sub("", source)

    for module in modules:
        include(module)
    return "\n".join(sources.values())


def styles(module: str) -> str:
    return read("base.css") + read(f"{module}.css")
