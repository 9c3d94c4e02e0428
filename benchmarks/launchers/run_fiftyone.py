"""Show class folders in FiftyOne. Arguments: the folder, a folder to keep things in, a port."""

import os
import sys
from pathlib import Path

source, home, port = map(Path, sys.argv[1:])
os.environ |= {"FIFTYONE_DO_NOT_TRACK": "true", "FIFTYONE_DATABASE_DIR": str(home / "db")}
os.environ |= {"FIFTYONE_DISABLE_WELCOME_MESSAGE": "true"}

import fiftyone as fo  # noqa: E402

if not fo.dataset_exists("data"):
    dataset = fo.Dataset("data", persistent=True)
    splits = [each for each in (source / "train", source / "test") if each.is_dir()]
    for split in splits or [source]:
        dataset.add_dir(str(split), fo.types.ImageClassificationDirectoryTree, tags=split.name)
    dataset.create_index("ground_truth.label")  # without which its filter lacks most classes
session = fo.launch_app(
    fo.load_dataset("data"), address="127.0.0.1", port=int(port.name), remote=True
)
session.wait(-1)
