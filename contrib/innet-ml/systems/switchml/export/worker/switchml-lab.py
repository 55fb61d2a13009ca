# SPDX-License-Identifier: GPL-2.0-only
"""Runs this export's switches on BMv2 and its workers as real processes, at the lab's three levels:
1 over Ethernet, 2 over UDP, and 3 over UDP with loss and reordering.

The switches share one new network namespace, and each host has its own. None is connected to this
machine's network, and all go away with this script. It needs root, or user namespaces.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

WORKER = Path(__file__).resolve().parent
sys.path.insert(0, str(WORKER.parent))

import bmv2_network as bmv2  # noqa: E402

VALUES_IN_FLIGHT = 2048  # of all workers


def start_network(plan: Any, cleanup: contextlib.ExitStack) -> bmv2.Network:
    """Starts the export's switches, with the hosts of lab.json in place of all others."""
    topology = bmv2.read_topology()
    links = [link for link in topology["links"] if not set(link[:2]) & set(topology["hosts"])]
    address = plan["switch_ip"]
    commands = [f"route add default gw {address} dev eth0",
                f"arp -i eth0 -s {address} {plan['switch_mac']}"]
    hosts = {}
    for number, host in enumerate(plan["hosts"]):
        hosts[str(number)] = {"ip": host["ip"], "mac": host["mac"], "commands": commands}
        links.append([str(number), host["port"]])
    return bmv2.Network({"hosts": hosts, "switches": topology["switches"], "links": links}, cleanup)


def run_workers(plan: Any, command: list[Any], options: str) -> bool:
    """Returns whether every worker succeeds, on fresh switches. The first to fail ends them all."""
    with contextlib.ExitStack() as cleanup:
        network = start_network(plan, cleanup)
        running = []
        for job, hosts in enumerate(plan["jobs"]):
            for rank, host in enumerate(hosts):
                environment = dict(os.environ)
                environment["SWITCHML_OPTIONS"] = (
                    f"job={job} rank={rank} switch={plan['switch_ip']} {options}")
                environment["PYTHONPATH"] = os.pathsep.join(
                    [str(WORKER), *filter(None, [os.environ.get("PYTHONPATH")])])
                with network.on(str(host)):
                    running.append(bmv2.start(cleanup, command, stdin=subprocess.DEVNULL,
                                              env=environment))
        statuses: set[int | None] = {None}
        while None in statuses and not statuses - {None, 0}:
            time.sleep(0.05)
            network.require_running()
            statuses = {process.poll() for process in running}
    return statuses == {0}


def choose_window(plan: Any) -> int:
    """With a packet in every slot, BMv2 would spend most of its time on needless resends."""
    packets = VALUES_IN_FLIGHT // max(int(plan["chunk"]), 32)
    return max(packets // sum(len(hosts) for hosts in plan["jobs"]), 1)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--level", type=int, choices=[1, 2, 3], help="by default, each in turn")
    parser.add_argument("--elements", type=int, default=5000, help="of the benchmark's AllReduces")
    parser.add_argument("--loss", type=float, default=0.05, help="each way, at level 3")
    parser.add_argument("--reorder", type=float, default=0.05, help="each way, at level 3")
    parser.add_argument("--timeout-ms", type=float, default=500, help="before a worker resends")
    parser.add_argument("--window", type=int, help="a worker's packets in flight; by default, as "
                        "few as BMv2 answers well within the timeout")
    parser.add_argument("command", nargs="*", help="after --: what each worker runs, with "
                        "SWITCHML_OPTIONS set; by default the benchmark")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    plan = json.loads((WORKER / "lab.json").read_text(encoding="utf-8"))
    bmv2.prepare("make")
    bmv2.run(["make", "-C", WORKER])
    command = arguments.command or [WORKER / "switchml-bench", f"--elements={arguments.elements}"]
    levels = {1: "interface=eth0", 2: "", 3: f"loss={arguments.loss} reorder={arguments.reorder}"}
    window = arguments.window or choose_window(plan)
    pace = f"timeout-ms={arguments.timeout_ms} window={window}"
    for level in [arguments.level] if arguments.level else levels:
        print(f"Level {level}", flush=True)
        if not run_workers(plan, command, f"{pace} {levels[level]}"):
            print(f"Level {level} failed")
            return 1
    return 0


if __name__ == "__main__":
    bmv2.run_script(main)
