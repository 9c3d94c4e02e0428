"""Show class folders in Spotlight. Arguments: the folder, a folder to keep things in, a port."""

import os
import sys
from pathlib import Path

source, home, port = sys.argv[1:]
os.environ |= {"SPOTLIGHT_OPT_OUT": "true", "XDG_CACHE_HOME": home, "XDG_CONFIG_HOME": home}

if __name__ == "__main__":
    import pandas as pd
    from renumics import spotlight

    paths = sorted(Path(source).rglob("*/*.*g"))
    labels = [f"class {path.parent.name}" for path in paths]  # it draws no cell for a bare digit
    table = pd.DataFrame({"image": [*map(str, paths)], "label": labels})
    kinds = {"image": spotlight.Image, "label": spotlight.Category}
    spotlight.show(
        table, dtype=kinds, host="127.0.0.1", port=int(port), no_browser=True, wait="forever"
    )
