"""The container of streams that .doc, .xls, .ppt and .msg files are."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import olefile

from ...errors import ReadError
from .document import DAMAGED

SIGNATURE = b"\xd0\xcf\x11\xe0"


class CompoundFile:
    def __init__(self, data: bytes) -> None:
        try:
            self._file = olefile.OleFileIO(io.BytesIO(data))
            self.paths = {"/".join(path) for path in self._file.listdir()}
        except (OSError, ValueError, IndexError, OverflowError, struct.error) as error:
            raise ReadError(DAMAGED) from error
        self._size = len(data)

    def read(self, path: str) -> bytes:
        if not self._file.exists(path):
            raise ReadError(DAMAGED)
        size = self._file.get_size(path)
        if size > self._size or len(data := self._file.openstream(path).read()) < size:
            raise ReadError("it is damaged: it is cut short")
        return bytes(data)

    def get(self, path: str) -> bytes:
        return self.read(path) if path in self.paths else b""


@contextmanager
def reporting_damage() -> Iterator[None]:
    """In a damaged binary file, offsets and counts point outside the data."""
    try:
        yield
    except (struct.error, ArithmeticError, LookupError, OSError, ValueError) as error:
        raise ReadError("it is damaged: its records do not fit together") from error


def uint(data: bytes, offset: int, size: int) -> int:
    return int(struct.unpack_from({1: "<B", 2: "<H", 4: "<I"}[size], data, offset)[0])


def code_units(data: bytes) -> str:
    """UTF-16 with its surrogate pairs left apart, since these formats count positions in units."""
    return "".join(map(chr, struct.unpack_from(f"<{len(data) // 2}H", data)))
