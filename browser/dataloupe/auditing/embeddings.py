"""Features from outside: the user's own, or those of a pretrained model."""

import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from dataloupe.auditing.features import Vectors
from dataloupe.scanning.store import Store
from dataloupe_loaders import cache
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError, ImageError, needs_extra
from dataloupe_loaders.images import WORKERS, ImageSource
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.tensors import as_numpy

MAX_DIMENSIONS = 16_384
_BATCH = 32
_USUAL_PX, _SMALL_PX = 224, 112
_TINY_IMAGE_PX = 64
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


def checked_embeddings(given: Any, count: int) -> Vectors:
    """Return an array, or that of an NPY file, with a row of numbers for each sample."""
    try:
        is_path = isinstance(given, str | os.PathLike)
        vectors = np.asarray(
            np.load(Path(given).expanduser()) if is_path else as_numpy(given), np.float32
        )
    except (OSError, EOFError, TypeError, ValueError) as error:
        raise DatasetError(
            f"embeddings must be an array of numbers or an NPY file: {error}"
        ) from error
    if vectors.ndim != 2 or len(vectors) != count or not 1 < vectors.shape[1] <= MAX_DIMENSIONS:
        raise DatasetError(
            f"embeddings must have a row of 2 to {MAX_DIMENSIONS:,} numbers for each of the "
            f"{count:,} samples, in the table's order, but have the shape {vectors.shape}."
        )
    if not (is_finite := np.isfinite(vectors).all(axis=1)).all():
        raise DatasetError(f"Row {is_finite.argmin():,} of the embeddings has NaN or infinity.")
    return vectors


def embed(dataset: Dataset, model: str, typical_px: float) -> Vectors:
    """Run a model from the Hugging Face hub or a folder. Results are kept image by image."""
    with reporting(f"Loading {model}", 0, ""):
        run, side_px, version = _load(model, is_tiny=typical_px <= _TINY_IMAGE_PX)
    images, rows = dataset.image_source, dataset.source_rows(np.arange(len(dataset)))
    width = run(np.zeros((1, side_px, side_px, 3), np.uint8)).shape[1]
    vectors = np.zeros((len(rows), width), np.float16)
    with (
        Store(images, rows, f"{model} {version} {side_px}", np.dtype((np.float16, width))) as store,
        ThreadPoolExecutor(WORKERS) as pool,
        reporting("Running the model", len(rows), " images") as report,
    ):
        missing = store.recall(vectors.__setitem__)
        for start in range(0, len(missing), _BATCH):
            some = missing[start : start + _BATCH]
            batch = pool.map(lambda row: _square(images, row, side_px), rows[some].tolist())
            vectors[some] = run(np.stack([*batch]))
            store.add(some, vectors[some])
            report(len(rows) - len(missing) + start + len(some))
    return vectors.astype(np.float32)


def _square(images: ImageSource, row: int, side_px: int) -> Any:
    try:
        image = Image.fromarray(images.shown(images.read(row, at_least_px=2 * side_px)))
    except ImageError:
        return np.zeros((side_px, side_px, 3), np.uint8)  # the audit leaves it out
    return np.asarray(image.convert("RGB").resize((side_px, side_px), Image.Resampling.BICUBIC))


def _load(model: str, *, is_tiny: bool) -> tuple[Callable[[Any], Any], int, str]:
    """Return the model as a function of uint8 images, the size that it takes, and its version."""
    with needs_extra("vision", "A pretrained model"):
        import torch
        from transformers import AutoModel
        from transformers.utils import cached_file

    place = str(Path(model).expanduser()) if model.startswith("~") else model
    try:
        network = AutoModel.from_pretrained(place, use_safetensors=True).eval()
        optional = {"_raise_exceptions_for_missing_entries": False}
        found = cached_file(place, "preprocessor_config.json", **optional)
    except Exception as error:  # the hub's client and each model's class raise their own kinds
        raise DatasetError(f"Cannot load the model {model}: {error}") from error
    settings = _IMAGENET | (json.loads(Path(found).read_bytes()) if found else {})
    device = (
        "cuda"
        if torch.cuda.is_available()
        else "mps"
        if torch.backends.mps.is_available()
        else "cpu"
    )
    network.to(device)
    mean, std = (torch.tensor(settings[name], device=device) for name in _IMAGENET)
    extract = getattr(network, "get_image_features", network)

    def run(batch: Any) -> Any:
        with torch.inference_mode():
            pixels = (torch.from_numpy(batch).to(device) / 255 - mean) / std
            output = extract(pixel_values=pixels.permute(0, 3, 1, 2).to(network.dtype))
            # ViT's pooler is untrained in a classifier's checkpoint, unlike its class token.
            if (
                network.config.model_type == "vit"
                or getattr(output, "pooler_output", output) is None
            ):
                output = output.last_hidden_state[:, 0]
            vectors = getattr(output, "pooler_output", output).flatten(1).float()
            return torch.nn.functional.normalize(vectors).cpu().numpy()

    files = sorted(Path(model).expanduser().glob("*.safetensors"))
    version = getattr(network.config, "_commit_hash", None) or cache.digest(
        *map(cache.file_stamp, files)
    )
    own_px = getattr(
        getattr(network.config, "vision_config", network.config), "image_size", _USUAL_PX
    )
    # Enlarging a tiny image further adds only time, where the model takes any size.
    for side_px in (*[_SMALL_PX] * is_tiny, _USUAL_PX, own_px):
        try:
            run(np.zeros((1, side_px, side_px, 3), np.uint8))
        except (AttributeError, RuntimeError, TypeError, ValueError):
            continue
        return run, side_px, version
    raise DatasetError(f"{model} is not a model that turns an image into features.")
