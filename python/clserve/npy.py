"""Arrays to and from .npy streams, without a second copy."""

import io
import itertools
import struct
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .body import PIECE_BYTES, Body, Piece, bytes_body, joined, slices

Array = NDArray[Any]


def as_array(value: Any) -> Array:
    if hasattr(value, "filled") and np.ma.flatten_mask(np.ma.getmask(value)).any():
        raise ValueError("A masked array would lose its mask. Send a.filled(np.nan) or a.compressed().")
    array = np.asarray(value)
    if array.dtype.hasobject:
        raise TypeError(f"This {type(value).__name__} holds Python objects. Make it an array of numbers.")
    return array


def chooses_columns(options: Iterable[str]) -> bool:
    return any(option.startswith("column") for option in options)


def all_columns(data: object, options: Iterable[str]) -> dict[str, Any]:
    """The option that makes records a table with named columns."""
    names = data.dtype.names if isinstance(data, np.ndarray) else None
    return {"columns": names} if names and not chooses_columns(options) else {}


def npy_body(array: Array) -> Body:
    fortran = array.flags.f_contiguous and not array.flags.c_contiguous and not array.dtype.names
    facts = {
        "descr": np.lib.format.dtype_to_descr(array.dtype),
        "fortran_order": fortran,
        "shape": array.shape,
    }
    text = repr(facts).encode()
    text += b" " * (-(len(text) + 13) % 64) + b"\n"
    head = b"\x93NUMPY\x03\x00" + struct.pack("<I", len(text)) + text
    return joined([bytes_body(head), Body(array.nbytes, lambda: _pieces(array.T if fortran else array))])


def _bytes_of(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _pieces(array: Array) -> Iterator[Piece]:
    """Only an array with strides is copied, a piece at a time."""
    if array.nbytes == 0:
        return
    if array.flags.c_contiguous or array.nbytes <= PIECE_BYTES:
        yield from slices(_bytes_of(np.ascontiguousarray(array)))
        return
    rows = PIECE_BYTES // (array.nbytes // len(array))
    for start in range(0, len(array), rows or 1):
        yield from _pieces(array[start : start + rows] if rows else array[start, ...])


def as_sent(array: Array, sent: np.dtype[Any]) -> Array:
    """Records come back with a last axis of their bytes, and complex numbers with one of their two parts."""
    if sent.names and array.dtype == np.uint8:
        return array.view(sent)[..., 0]
    if sent.kind == "c" and array.dtype in (np.float32, np.float64):
        return array.view(np.promote_types(array.dtype, np.complex64))[..., 0]
    return array


def read_npy(pieces: Iterable[bytes]) -> Array:
    """The first piece must hold the header."""
    rest = iter(pieces)
    first = io.BytesIO(next(rest))
    short = np.lib.format.read_magic(first) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
    shape, fortran, dtype = read_header(first)
    if dtype.hasobject:
        raise ValueError("The answer holds Python objects, which clserve never sends.")
    array = np.empty(shape[::-1] if fortran else shape, dtype)
    content, filled = _bytes_of(array), 0
    for piece in itertools.chain([first.read()], rest):
        content[filled : filled + len(piece)] = piece
        filled += len(piece)
    if filled != array.nbytes:
        raise ValueError(f"The answer holds {filled} of the array's {array.nbytes} bytes.")
    return array.T if fortran else array
