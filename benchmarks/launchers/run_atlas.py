"""Show class folders in Embedding Atlas. Arguments: the folder, a home for its files, a port."""

import os
import sys
from pathlib import Path

source, home, port = sys.argv[1:]
if not (table := Path(home, "data.parquet")).exists():
    import pandas as pd

    paths = sorted(Path(source).rglob("*/*.*g"))
    columns = {"image": [p.read_bytes() for p in paths], "label": [p.parent.name for p in paths]}
    pd.DataFrame(columns).to_parquet(table)
command = str(Path(sys.executable).with_name("embedding-atlas"))
options = ["--image", "image", "--disable-projection", "--no-mcp", "--host", "127.0.0.1"]
os.execv(command, [command, str(table), *options, "--port", port])
