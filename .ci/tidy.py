# SPDX-License-Identifier: GPL-2.0-only
"""Runs clang-tidy on the files that have not yet passed with their present content.

A part is linted as it is compiled, as one file, which parses its headers once.

Usage: tidy.py BUILD_FOLDER FILE...
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Earlier versions match every check against system headers too, which takes several times longer.
TIDY = "clang-tidy-22"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "innet-ml" / "tidy"
HEADERS = {
    header.name: header
    for top in ("contrib", "helper", "test", "bench", "examples")
    for header in Path(top).rglob("*.h")
}


@functools.cache
def read(file: Path) -> tuple[bytes, list[Path]]:
    """Returns a file's digest, and the project's files that it includes."""
    text = file.read_text()
    names = re.findall(r'^#include "(?:ns3/)?([^"]+)"', text, re.MULTILINE)
    included = [
        file.parent / name if (file.parent / name).exists() else HEADERS.get(name) for name in names
    ]
    return hashlib.sha256(text.encode()).digest(), [path.resolve() for path in included if path]


def stamp_of(source: Path, settings: bytes) -> Path:
    """Returns the file that exists if this source, with these headers, has passed."""
    seen = {source}
    waiting = [source]
    while waiting:
        new = set(read(waiting.pop())[1]) - seen
        seen |= new
        waiting += new
    digests = b"".join(sorted(read(file)[0] for file in seen))
    return CACHE / hashlib.sha256(settings + digests).hexdigest()


def lint(build: str, settings: bytes, source: Path) -> bool:
    """Returns whether a source passes, and prints why not."""
    stamp = stamp_of(source, settings)
    if not stamp.exists():
        command = [TIDY, "--quiet", "--config-file=.clang-tidy", "--extra-arg=-Wno-error"]
        command += ["-p", build, str(source)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
            return False
        stamp.touch()
    return True


def main() -> int:
    """Lints those of the files on the command line that the build compiles."""
    build = sys.argv[1]
    commands = json.loads(Path(build, "compile_commands.json").read_text())
    named = {Path(name).resolve() for name in sys.argv[2:]}
    compiled = {
        Path(command["file"]).resolve()
        for command in commands
        if "innet-separately" not in command["command"]
    }
    sources = sorted(unit for unit in compiled if named & {unit, *read(unit)[1]})
    version = subprocess.check_output([TIDY, "--version"]).split(b"Host CPU")[0]
    settings = version + Path(".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(int(os.environ.get("INNET_JOBS", os.cpu_count() or 1))) as pool:
        passed = list(pool.map(functools.partial(lint, build, settings), sources))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
