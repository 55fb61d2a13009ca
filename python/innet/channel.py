# SPDX-License-Identifier: GPL-2.0-only
"""Whole messages over one end of a socket pair, as io/channel has them in C++."""

from __future__ import annotations

import socket
import struct
from typing import Callable

_LENGTH = struct.Struct("=I")


class Channel:
    """Raises EOFError once the other side is gone."""

    def __init__(self, end: socket.socket, wait: Callable[[], None] = lambda: None) -> None:
        """`wait` is called before each read that may block."""
        end.setblocking(True)  # whatever a library has made the default
        self._socket = end
        self._wait = wait
        self._received = bytearray()

    def send(self, message: bytes) -> None:
        try:
            self._socket.sendall(_LENGTH.pack(len(message)) + message)
        except ConnectionError:
            raise EOFError from None

    def receive(self) -> bytearray:
        self._fill(_LENGTH.size)
        end = _LENGTH.size + _LENGTH.unpack_from(self._received)[0]
        self._fill(end)
        message = self._received[_LENGTH.size:end]
        del self._received[:end]
        return message

    def _fill(self, size: int) -> None:
        while len(self._received) < size:
            self._wait()
            try:
                data = self._socket.recv(65536)
            except ConnectionError:
                data = b""
            if not data:
                raise EOFError
            self._received += data
