#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Compiles the P4 programs here with p4c-bm2-ss. Their JSON is kept, on one line and without the
# locations inside p4c's own include files, so that the tests need no compiler.
set -euo pipefail
cd "$(dirname "$0")"

for source in *.p4; do
    json=${source%.p4}.json
    p4c-bm2-ss "$source" -o "$json"
    python3 - "$json" <<'END'
import json, sys

def local(node):
    if node.get("source_info", {}).get("filename", "").startswith("/"):
        del node["source_info"]
    node.pop("source_fragment", None)
    return node

with open(sys.argv[1]) as file:
    program = json.load(file, object_hook=local)
with open(sys.argv[1], "w") as file:
    print(json.dumps(program, separators=(",", ":")), file=file)
END
done
