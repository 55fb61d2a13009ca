# SPDX-License-Identifier: GPL-2.0-only
"""The tree of names."""

from __future__ import annotations

from typing import Any, Iterator


class Node:
    """A program, a pipeline or a control. Its own members begin with _, to leave names free."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._children: dict[str, Node] = {}

    def _insert(self, path: str, leaf: Node) -> None:
        name, _, rest = path.replace("$", "").partition(".")
        if rest:
            self._children.setdefault(name, Node(f"{self._name}.{name}"))._insert(rest, leaf)
        else:
            leaf._children.update(self._children.get(name, leaf)._children)
            self._children[name] = leaf
        vars(self)[name] = self._children[name]  # even a table that is called clear or info

    def _describe(self) -> dict[str, Any] | None:
        """Returns what `info` says of a table."""
        return None

    def _walk(self) -> Iterator[Node]:
        for child in self._children.values():
            yield child
            yield from child._walk()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise AttributeError(f"{self._name} has no {name!r} in the simulation; it has: "
                             + ", ".join(each for each in dir(self) if each[0] != "_"))

    def __call__(self) -> None:
        """In the shell this enters the node, which a script has no use for."""

    def __repr__(self) -> str:
        return self._name

    def info(self, return_info: bool = False, print_info: bool = True, **_: Any) -> Any:
        tables = [each for each in (node._describe() for node in self._walk()) if each]
        for table in tables if print_info else []:
            print("{full_name:60} {type:24} {usage:>8} {capacity:>8}".format(**table))
        return tables if return_info else None

    def clear(self, batch: bool = True, **_: Any) -> None:
        for child in self._children.values():
            child.clear()

    def dump(self, **options: Any) -> Any:
        for child in self._children.values():
            child.dump(**options)
