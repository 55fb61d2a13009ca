# SPDX-License-Identifier: GPL-2.0-only
"""What a switch and its controller tell each other."""

from __future__ import annotations

from typing import Any, Iterable, Iterator, NamedTuple

from ..errors import ControlError


def resolve(names: Iterable[str], name: str, noun: str) -> str:
    """Returns the one of `names` that is `name`, or ends with a dot and `name`."""
    known = list(dict.fromkeys(names))
    found = [name] if name in known else [each for each in known if each.endswith(f".{name}")]
    if len(found) == 1:
        return found[0]
    raise ControlError(f"the {noun} {name!r} could be {' or '.join(found)}" if found else
                       f"there is no {noun} {name!r}, but: {', '.join(known) or 'none'}")


class Entry(NamedTuple):
    """A table's entry. A key is a number if exact, and else a pair.

    The pair is value and length for lpm, value and mask for ternary and optional, and the two ends
    for range. The highest priority wins. `timeout` is in seconds.
    """

    table: str
    keys: tuple[Any, ...] = ()
    action: str = ""
    args: tuple[int, ...] = ()
    priority: int = 0
    timeout: float | None = None
    member: int | None = None
    group: int | None = None


class Packet(bytes):
    """A frame from the CPU port. Sent on, also under other headers, it is still its host's packet.

    So it keeps the time at which it was sent, and its place in its flow.
    """

    times: list[int]
    label: int

    def has_payload_of(self, frame: bytes) -> bool:
        """Returns whether `frame` ends as this does. Padding with zeros is not enough."""
        return frame.endswith(self[max(len(self.rstrip(b"\0")) - 2, 0):])

    def __getitem__(self, part: Any) -> Any:
        cut = super().__getitem__(part)
        return self._pass_on(cut) if isinstance(part, slice) and part.stop is None else cut

    def __radd__(self, header: Any) -> Any:
        return self._pass_on(header + bytes(self)) if isinstance(header, bytes) else NotImplemented

    def _pass_on(self, frame: bytes) -> Packet:
        packet = Packet(frame)
        packet.times, packet.label = self.times, self.label
        return packet


class Digest:
    """`digest["src"]` is the field whose name is or ends so. It unpacks as its `values` do."""

    def __init__(self, name: str, fields: list[str], values: list[int], pipe: int) -> None:
        self.name = name
        self.fields = fields
        self.values = values
        self.pipe = pipe

    def __getitem__(self, field: str | int) -> int:
        if isinstance(field, str):
            field = self.fields.index(resolve(self.fields, field, "digest field"))
        return self.values[field]

    def __iter__(self) -> Iterator[int]:
        return iter(self.values)

    def __repr__(self) -> str:
        return f"Digest({self.name!r}, {dict(zip(self.fields, self.values))})"
