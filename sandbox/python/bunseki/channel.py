"""The socket to the supervisor. A frame is a kind byte, a big-endian length and a payload."""

import json
import os
import struct
from typing import Any

MAX_CHUNK = 1 << 20
_HEADER = struct.Struct(">cI")
_MESSAGE, _DATA = b"M", b"D"

type Message = dict[str, Any]


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._reader = os.fdopen(descriptor, "rb")
        self._writer = os.fdopen(descriptor, "wb", closefd=False)
        self._left_in_frame = 0

    def receive(self) -> Message:
        message: Message = json.loads(self._reader.read(self._read_length()))
        return message

    def receive_data_into(self, target: memoryview) -> int:
        """Reads from a data frame straight into its place. Returns the number of bytes, which is 0 at the end frame."""
        self._left_in_frame = self._left_in_frame or self._read_length()
        count = self._reader.readinto(target[: self._left_in_frame])
        self._left_in_frame -= count
        return count

    def send(self, message: Message) -> None:
        # A lone surrogate, say in a traceback, is not valid in the supervisor's strings.
        self._write(_MESSAGE, json.dumps(message, ensure_ascii=False).encode(errors="replace"))

    def send_data(self, data: memoryview) -> None:
        for start in range(0, len(data), MAX_CHUNK):
            self._write(_DATA, data[start : start + MAX_CHUNK])

    def _read_length(self) -> int:
        length: int = _HEADER.unpack(self._reader.read(_HEADER.size))[1]
        return length

    def _write(self, kind: bytes, payload: bytes | memoryview) -> None:
        self._writer.write(_HEADER.pack(kind, len(payload)))
        self._writer.write(payload)
        self._writer.flush()
