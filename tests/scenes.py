"""Made-up photos with detail at every scale, and the changes that people make to copies."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps


def scene(seed, size=(120, 90)):
    random = np.random.default_rng(seed)
    image = Image.new("RGB", size, tuple(random.integers(60, 200, 3).tolist()))
    draw = ImageDraw.Draw(image)
    for reach in np.linspace(0.4, 0.04, 60):
        centre, half = random.random(2) * size, random.uniform(0.3, 1, 2) * reach * size[1]
        shape = draw.ellipse if random.random() < 0.5 else draw.rectangle
        shape([*(centre - half), *(centre + half)], tuple(random.integers(10, 240, 3).tolist()))
    return image


def recompressed(image):
    out = io.BytesIO()
    image.convert("RGB").save(out, "JPEG", quality=30)
    return Image.open(out)


def cropped(image, left, top, right, bottom):
    width, height = image.size
    return image.crop((left * width, top * height, right * width, bottom * height))


ALTERATIONS = {
    "recompressed": recompressed,
    "resized": lambda image: image.resize((image.width // 2, image.height // 2)),
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.25),
    "faded": lambda image: ImageEnhance.Color(image).enhance(0.3),
    "channels swapped": lambda image: Image.merge("RGB", image.convert("RGB").split()[::-1]),
    "mirrored": ImageOps.mirror,
    "cropped": lambda image: cropped(image, 0.05, 0.05, 0.95, 0.95),
    "cropped on one side": lambda image: cropped(image, 0.08, 0, 1, 0.92),
    "shifted": lambda image: cropped(image, 0.04, 0.04, 1.04, 1.04),
}


def stripes(labels, seed=0):
    """Return noisy 20×20 images whose class, from 0 to 3, is the direction of their stripes."""
    random = np.random.default_rng(seed)
    angles = np.asarray(labels)[:, None, None] * np.pi / 4 + random.normal(
        0, 0.08, (len(labels), 1, 1)
    )
    down, across = np.mgrid[:20, :20]
    waves = np.sin(
        down * np.sin(angles) + across * np.cos(angles) + random.random(angles.shape) * 7
    )
    return (128 + 45 * waves + random.normal(0, 35, waves.shape)).clip(0, 255).astype(np.uint8)


def write_faulty(folder):
    """Write train and test folders with one leak, one label conflict and one unreadable file."""
    for number in range(40):
        path = folder / ("train" if number < 30 else "test") / "ab"[number % 2] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        scene(number).save(path)
    recompressed(ImageOps.mirror(scene(0))).save(folder / "test/a/leak.jpg")
    scene(2).save(folder / "train/b/conflict.png")
    (folder / "train/b/empty.png").touch()
    return folder
