"""Users' files. The daemon reads and writes all but pictures, which are known by their names."""

import contextlib
import io
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .body import Body, bytes_body, file_body
from .npy import Array, as_array, npy_body

PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
FORMATS = {".npy": "npy", ".csv": "csv", ".json": "json", ".raw": "raw", ".bin": "raw"}
FORMATS |= dict.fromkeys(PICTURES, "png")


def array_body(data: object) -> Body:
    """Of a path, of a file's bytes, or of anything that NumPy takes for an array."""
    if isinstance(data, bytes):
        return bytes_body(data)
    if not isinstance(data, (str, os.PathLike)):
        return npy_body(as_array(data))
    path = Path(data)
    return npy_body(_read_picture(path)) if path.suffix.lower() in PICTURES else file_body(path)


def format_of(path: Path) -> str:
    """What to ask the daemon for."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise ValueError(f"The name {path} does not say what to write. End it in one of {' '.join(FORMATS)}.")
    if suffix in PICTURES and suffix != ".png":
        _need_pillow(path)
    if not path.parent.is_dir():
        raise ValueError(f"There is no folder {path.parent} to write {path.name} in.")
    return FORMATS[suffix]


def write_file(path: Path, pieces: Iterable[bytes]) -> None:
    """From the content in `format_of(path)`."""
    suffix = path.suffix.lower()
    with _replacing(path) as file:
        if suffix not in PICTURES or suffix == ".png":
            file.writelines(pieces)
            return
        from PIL import Image

        with Image.open(io.BytesIO(b"".join(pieces))) as picture:
            kind = Image.registered_extensions()[suffix]
            (picture.convert("RGB") if (kind, picture.mode) == ("JPEG", "RGBA") else picture).save(file, kind)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """The old file stays until the new one is whole."""
    target = path.resolve()
    partial = target.with_name(f".clserve-{secrets.token_hex(4)}.part")
    try:
        with partial.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                partial.chmod(target.stat().st_mode)
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _need_pillow(path: Path) -> None:
    try:
        import PIL  # noqa: F401
    except ImportError:
        raise ImportError(f"{path} is a picture, which needs Pillow: pip install Pillow") from None


def _read_picture(path: Path) -> Array:
    _need_pillow(path)
    from PIL import Image, ImageOps

    with Image.open(path) as opened:
        # A camera's JPEG may carry a preview as a second frame.
        if getattr(opened, "n_frames", 1) > 1 and opened.format != "MPO":
            raise ValueError(f"{path} holds several pictures. Save one of them, or all as a .npy file.")
        picture = ImageOps.exif_transpose(opened) or opened
        if picture.mode == "1":
            picture = picture.convert("L")
        elif picture.mode[0] not in "IF" and picture.mode not in ("L", "RGBA"):
            transparent = "A" in picture.getbands() or "transparency" in picture.info
            picture = picture.convert("RGBA" if transparent else "RGB")
        return np.asarray(picture)
