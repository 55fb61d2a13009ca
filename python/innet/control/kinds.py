# SPDX-License-Identifier: GPL-2.0-only
"""Tells a controller with handlers from a script for BF Runtime, before either runs."""

from __future__ import annotations

import ast

EVENTS = ("on_digest", "on_packet", "on_idle")
HANDLERS = ("start", *EVENTS, "stop")
_BF_RUNTIME = {"bfrtcli", "bfrt_grpc", "bfruntime_client_base_tests"}


def inspect(source: str) -> tuple[bool, bool]:
    """Returns whether a script uses BF Runtime, and whether it may define a handler."""
    if not any(word in source for word in (*HANDLERS, "*")):  # A generated one can be very long.
        return "bfrt" in source, False
    tree = ast.parse(source)
    loaded: set[str] = set()
    bound: set[str] = set()
    imported = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (loaded if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.Attribute) and node.attr == "bfrt":  # as in switch.bfrt
            bound.add("bfrt")
        elif isinstance(node, (ast.alias, ast.ImportFrom)):
            name = node.name if isinstance(node, ast.alias) else node.module or ""
            imported.add(name.partition(".")[0])
    uses_bfrt = bool(imported & _BF_RUNTIME) or "bfrt" in loaded - bound
    return uses_bfrt, not _list_globals(tree).isdisjoint((*HANDLERS, "*"))


def _list_globals(node: ast.AST) -> set[str]:
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name}
    if isinstance(node, ast.Name):  # A time that is called start is no handler.
        return {node.id} & set(EVENTS)
    return set().union(*map(_list_globals, ast.iter_child_nodes(node)))
