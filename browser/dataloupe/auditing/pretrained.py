"""Features from a pretrained model."""

import json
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
from dataloupe_loaders.images import WORKERS, ImageSource, Rows
from dataloupe_loaders.progress import reporting

_BATCH = 32
_USUAL_PX, _SMALL_PX = 224, 112
_TINY_IMAGE_PX = 64
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


def embed(dataset: Dataset, model: str, typical_px: float) -> Vectors:
    """Run a model from the Hugging Face hub or a folder. Results are kept image by image."""
    with reporting(f"Loading {model}", 0, ""):
        run, side_px, version = _load(model, is_tiny=typical_px <= _TINY_IMAGE_PX)
    images, rows = dataset.image_source, dataset.source_rows(np.arange(len(dataset)))
    width = run(np.zeros((1, side_px, side_px, 3), np.uint8)).shape[1]
    vectors = np.zeros((len(rows), width), np.float16)
    kind, dtype = f"{model} {version} {side_px}", np.dtype((np.float16, width))
    with Store(images, rows, kind, dtype) as store, ThreadPoolExecutor(WORKERS) as pool:

        def describe(some: Rows) -> Any:
            batch = pool.map(lambda row: _square(images, row, side_px), rows[some].tolist())
            return run(np.stack([*batch]))

        store.fill(vectors, describe, _BATCH, "Running the model")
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
    device = _best_device()
    network.to(device)
    mean, std = (torch.tensor(settings[name], device=device) for name in _IMAGENET)
    extract = getattr(network, "get_image_features", network)

    def run(batch: Any) -> Any:
        with torch.inference_mode():
            pixels = (torch.from_numpy(batch).to(device) / 255 - mean) / std
            output = extract(pixel_values=pixels.permute(0, 3, 1, 2).to(network.dtype))
            pooled = getattr(output, "pooler_output", output)
            # ViT's pooler is untrained in a classifier's checkpoint, unlike its class token.
            if pooled is None or network.config.model_type == "vit":
                pooled = output.last_hidden_state[:, 0]
            return torch.nn.functional.normalize(pooled.flatten(1).float()).cpu().numpy()

    vision = getattr(network.config, "vision_config", network.config)
    sides_px = [_USUAL_PX, getattr(vision, "image_size", _USUAL_PX)]
    if is_tiny:  # enlarging it further adds only time, where the model takes any size
        sides_px.insert(0, _SMALL_PX)
    for side_px in sides_px:
        try:
            run(np.zeros((1, side_px, side_px, 3), np.uint8))
        except (AttributeError, RuntimeError, TypeError, ValueError):
            continue
        return run, side_px, _version(model, network.config)
    raise DatasetError(f"{model} is not a model that turns an image into features.")


def _best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _version(model: str, config: Any) -> str:
    """Return the hub's commit, or for a folder something that changes with the weights."""
    files = sorted(Path(model).expanduser().glob("*.safetensors"))
    return getattr(config, "_commit_hash", None) or cache.digest(*map(cache.file_stamp, files))
