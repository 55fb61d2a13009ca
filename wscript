# SPDX-License-Identifier: GPL-2.0-only
"""The build as contrib/innet-ml in ns-3.35, whose build system is waf.

It follows cmake/in-tree.cmake, and reads the same lists.
"""

from pathlib import Path
from typing import Any, Dict, List

import wutils

MODULE = "innet-ml"
NS3_MODULES = ["internet", "applications", "point-to-point", "traffic-control"]


def read_list(root: Path, name: str) -> List[List[str]]:
    """Returns the words on each line of a list file, without its comments."""
    lines = (root / name).read_text().splitlines()
    return [line.replace(":", " ").split() for line in lines if line[:1].islower()]


def simulated_parts(root: Path) -> Dict[Path, List[str]]:
    """Returns the folder of each part that belongs in the module, with what it uses."""
    parts = {}
    for name, *uses in read_list(root, "parts.txt"):
        if "@tool" not in uses:
            parts[(root if name.startswith("helper/") else root / "contrib" / MODULE) / name] = uses
    return parts


def generate(root: Path, folder: Path) -> None:
    """Writes the version and the embedded text, as cmake/generated.cmake does."""

    def literal(file: Path) -> str:
        return f'R"innet-text({file.read_text(encoding="utf-8")})innet-text"'

    version = (root / "VERSION").read_text().strip()
    profiles = sorted((root / "contrib" / MODULE / "profiles").glob("*.toml"))
    texts = {
        "innet-version": f'#define INNET_VERSION "{version}"\n'
        f'#define INNET_NS3_VERSION "{wutils.VERSION}"\n',
        "innet-profiles": "".join(f'{{"{file.stem}", {literal(file)}}},\n' for file in profiles),
    }
    for (name,) in read_list(root, "embedded.txt"):
        texts[Path(name).name] = literal(root / name) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.inc").write_text(text, encoding="utf-8")


def unite(root: Path, part: Path, file: Path) -> None:
    """Writes the one file that a part is compiled as, as cmake/generated.cmake does."""
    lines = ["#ifndef __clang__", '#pragma GCC diagnostic ignored "-Wsubobject-linkage"', "#endif"]
    for number, source in enumerate(sorted(part.glob("*.cc"))):
        name = source.relative_to(root)  # waf would not watch a file named by its absolute path
        lines += [f"#define g_log g_log_{number}", f'#include "{name}"', "#undef g_log"]
    file.write_text("\n".join(lines) + "\n", encoding="utf-8")


def configure(conf: Any) -> None:
    """Looks for the libraries, and skips the module if one is missing."""
    root = Path(conf.path.abspath())
    conf.check_cfg(package="eigen3", args="--cflags", uselib_store="INNET", mandatory=False)
    missing = []
    for _, package, *header in read_list(root, "packages.txt"):
        if header and not conf.check_cxx(
            header_name=header[0], use="INNET", define_name="", mandatory=False
        ):
            missing.append(f"{header[0]} ({package})")
    used = {use for uses in simulated_parts(root).values() for use in uses}
    for library in sorted(use[2:] for use in used if use.startswith("-l")):
        if not conf.check_cxx(lib=library, uselib_store="INNET", mandatory=False):
            missing.append(f"lib{library}")
    conf.report_optional_feature(MODULE, MODULE, not missing, "needs " + ", ".join(missing))
    if missing:
        conf.env["MODULES_NOT_BUILT"].append(MODULE)


def build(bld: Any) -> None:
    """Declares the module, its test suite and its examples."""
    root = Path(bld.path.abspath())
    generated = Path(bld.path.get_bld().abspath()) / "include"
    generate(root, generated)

    sources = []
    headers: List[Path] = []
    for part in simulated_parts(root):
        name = "-".join(part.relative_to(root).parts) + ".cc"
        unite(root, part, generated / name)
        sources.append(bld.path.get_bld().make_node(["include", name]))
        headers += sorted(file.relative_to(root) for file in part.glob("*.h"))

    module = bld.create_ns3_module(MODULE, NS3_MODULES)
    module.source = sources
    module.use.append("INNET")
    module.includes = [str(generated), "."]
    module.cxxflags = ["-ffp-contract=off"]
    bld(features="ns3header", module=MODULE, source=[str(header) for header in headers])
    bld.create_ns3_module_test_library(MODULE).source = ["test/ns3/innet-ml-test-suite.cc"]

    if bld.env["ENABLE_EXAMPLES"]:
        for example in sorted((root / "examples").glob("*.cc")):
            program = bld.create_ns3_program(f"innet-{example.stem}", [MODULE, *NS3_MODULES])
            program.source = [str(example.relative_to(root))]
            program.env.append_value("INCLUDES", str(generated))
