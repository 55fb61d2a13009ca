# SPDX-License-Identifier: GPL-2.0-only
"""Checks that includes point one way: parts.txt against the layers, and files against parts.txt."""

import re
import sys
from pathlib import Path

# Lowest first. A part may use its own home and those of lower layers. The tool's parts lie above.
LAYERS = [
    ["core"],
    ["io"],
    ["run"],
    ["net"],
    ["devices", "rl", "ml", "collective"],
    ["systems"],
    ["apps"],
    ["helper"],
]
RANK = {top: rank for rank, layer in enumerate(LAYERS) for top in layer}

# A device may use one that it contains: a SmartNIC has a PISA pipeline.
CONTAINS = {("devices/nic", "devices/pisa")}

LINES = [
    line.replace(":", " ").split()
    for line in Path("parts.txt").read_text().splitlines()
    if line[:1].isalpha()
]
TOOL = {name for name, *words in LINES if "@tool" in words}


def read_parts() -> dict[str, list[str]]:
    """Returns what each part is declared to use."""
    return {name: [word for word in words if word[0].isalpha()] for name, *words in LINES}


def home_of(part: str) -> str:
    """Returns the device or system that a part belongs to, or else its top folder."""
    return "/".join(part.split("/")[: 2 if part.startswith(("devices/", "systems/")) else 1])


def may_use(part: str, used: str) -> bool:
    """Returns whether the layers let one part use another."""
    homes = home_of(part), home_of(used)
    if homes[0] != homes[1] and all(home.startswith("systems/") for home in homes):
        return False
    if part in TOOL or used in TOOL:
        return part in TOOL and not (homes[0] == "cli" and used.startswith(("systems/", "apps/")))
    lower = RANK[used.split("/")[0]] < RANK[part.split("/")[0]]
    return lower or homes[0] == homes[1] or homes in CONTAINS


def folder_of(part: str) -> Path:
    """Returns where a part's files lie."""
    return Path(part if part.startswith(("helper/", "test/")) else "contrib/innet-ml/" + part)


def reachable(parts: dict[str, list[str]], start: str) -> set[str]:
    """Returns the parts that a part uses, directly or not."""
    seen: set[str] = set()
    waiting = list(parts[start])
    while waiting:
        part = waiting.pop()
        if part not in seen:
            seen.add(part)
            waiting += parts[part]
    return seen


def check_layers(parts: dict[str, list[str]]) -> list[str]:
    """Returns the lines of parts.txt that point the wrong way."""
    faults = []
    for part, uses in parts.items():
        if part in reachable(parts, part):
            faults.append(f"parts.txt: {part} uses itself through others")
        wrong = [used for used in uses if not may_use(part, used)]
        faults += [f"parts.txt: {part} may not use {used}" for used in wrong]
    return faults


def check_files(parts: dict[str, list[str]], files: list[Path]) -> list[str]:
    """Returns the includes that parts.txt does not allow."""
    part_at = {folder_of(part): part for part in parts}
    owner = {file.name: part for folder, part in part_at.items() for file in folder.glob("*.h")}
    faults = []
    for file in files:
        part = part_at.get(file.parent)
        if part:
            allowed = reachable(parts, part) | {part}
        elif file.parts[0] in ("examples", "scratch"):
            allowed = set(parts) - TOOL
        elif file.parts[0] in ("test", "bench"):
            continue
        else:
            faults.append(f"{file}: its folder is not in parts.txt")
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            include = re.match(r'#include ["<](?:.*/)?([^/">]+)', line)
            used = owner.get(include[1]) if include else None
            if used and used not in allowed:
                faults.append(f"{file}:{number}: may not include from {used}")
    return faults


def main() -> int:
    """Checks the files on the command line."""
    parts = read_parts()
    faults = check_layers(parts) + check_files(parts, [Path(name) for name in sys.argv[1:]])
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
