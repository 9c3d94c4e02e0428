"""Write the large inputs, from real images with varied changes."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.io import savemat

import dataloupe as dl

SVHN_EXTRA, MILLION = 531_131, 1_000_000
_CHUNK = 10_000
_COPIES = 200
"""In each chunk, so that an audit has something to find."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.generate", description=__doc__)
    parser.add_argument("cifar", help="CIFAR-10 in any format")
    parser.add_argument("mnist")
    parser.add_argument("out", type=Path, help="a new folder with 18 GB to spare")
    parsed = parser.parse_args()
    parsed.out.mkdir(parents=True)
    _write_arrays(parsed.out / "million", MILLION, _photos(*dl.load(parsed.cifar).arrays()))
    _write_arrays(
        parsed.out / "ten-million", 10 * MILLION, _digits(*dl.load(parsed.mnist).arrays())
    )
    images, labels = (np.load(parsed.out / f"million/{each}.npy", "r") for each in "xy")
    arrays = {"X": images[:SVHN_EXTRA].transpose(1, 2, 3, 0), "y": labels[:SVHN_EXTRA, None] + 1}
    savemat(parsed.out / "extra_32x32.mat", arrays, do_compression=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(_write_class, parsed.out), range(1000)))


def _write_arrays(folder: Path, count: int, chunks: Iterator[tuple[Any, Any]]) -> None:
    folder.mkdir()
    labels = []
    with (folder / "x.npy").open("wb") as file:
        for number, (images, own) in zip(range(count // _CHUNK), chunks, strict=False):
            if not number:
                header = {
                    "descr": "|u1",
                    "fortran_order": False,
                    "shape": (count, *images.shape[1:]),
                }
                np.lib.format.write_array_header_1_0(file, header)
            file.write(images.tobytes())
            labels.append(own)
    np.save(folder / "y.npy", np.concatenate(labels).astype(np.uint8))


def _photos(images: Any, labels: Any) -> Iterator[tuple[Any, Any]]:
    """Yield turned, zoomed and tinted views, each partly covered by another of its class."""
    random = np.random.default_rng(0)
    padded = np.pad(images, ((0, 0), (16, 16), (16, 16), (0, 0)), "reflect")
    by_class = np.argsort(labels, kind="stable")

    def views(rows: Any) -> Any:
        turns = random.uniform(0.6, 1.1, _CHUNK) * np.exp(1j * random.uniform(-0.6, 0.6, _CHUNK))
        corners = 32 + 32j + random.uniform(-5, 5, (_CHUNK, 2)) @ [1, 1j] - turns * (16 + 16j)
        matrices = (turns.real, -turns.imag, corners.real, turns.imag, turns.real, corners.imag)
        return np.array(
            [
                Image.fromarray(padded[row]).transform(
                    (32, 32), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
                )
                for row, matrix in zip(rows, np.column_stack(matrices).tolist(), strict=True)
            ]
        )

    while True:
        places = random.integers(len(images), size=_CHUNK)
        rows, others = (
            by_class[places],
            by_class[(places + random.integers(1, 99, _CHUNK)) % len(images)],
        )
        ramps = np.linspace(-3, 3, 32) + random.uniform(0, 1, (_CHUNK, 1))
        cover = ramps.clip(0, 1).astype(np.float32)[:, None, :, None]
        mixed = views(rows) * (1 - cover) + views(others) * cover
        mixed[:_COPIES] = np.roll(mixed[-_COPIES:], 1, axis=2)
        rows[:_COPIES] = rows[-_COPIES:]
        tinted = mixed * random.uniform(0.8, 1.1, (_CHUNK, 1, 1, 3)).astype(np.float32)
        yield tinted.clip(0, 255).astype(np.uint8), labels[rows]


def _digits(images: Any, labels: Any) -> Iterator[tuple[Any, Any]]:
    """Yield shifted, slanted and dimmed digits."""
    random = np.random.default_rng(0)
    while True:
        rows, slant = random.integers(len(images), size=_CHUNK), random.uniform(-0.3, 0.3)
        some = np.roll(images[rows], random.integers(-3, 4, 2), axis=(1, 2))
        for line in range(28):
            some[:, line] = np.roll(some[:, line], round(slant * (line - 14)), axis=1)
        gains = random.integers(150, 257, (_CHUNK, 1, 1), np.uint16)
        yield (some * gains >> 8).astype(np.uint8), labels[rows]


def _write_class(out: Path, number: int) -> None:
    (folder := out / f"files/class_{number:03}").mkdir(parents=True)
    for row, image in enumerate(np.load(out / "million/x.npy", "r")[number::1000]):
        Image.fromarray(image).save(folder / f"{row * 1000 + number:07}.png", compress_level=1)


if __name__ == "__main__":
    main()
