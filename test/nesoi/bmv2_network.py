# SPDX-License-Identifier: GPL-2.0-only
"""Runs a compiled network on real BMv2 switches: bmv2_network.py FOLDER P4C SWITCH CLI HOST...

Start it in a network namespace of its own. The command HOST runs once the switches are loaded,
with the host's interface as a further argument.
"""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

FIRST_THRIFT_PORT = 9090


def wait_for(port: int) -> None:
    """Waits until a switch takes commands."""
    for _ in range(1200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    sys.exit(f"no switch listens on port {port}")


def main() -> None:
    """Builds the network of topology.json, runs the host, and stops the switches."""
    folder, p4c, simple_switch, cli, *host = sys.argv[1:]
    os.chdir(folder)
    topology = json.loads(Path("topology.json").read_text())
    ends = [end for link in topology["links"] for end in link[:2]]
    links = [f"link add name {a} type veth peer name {b}" for a, b, *_ in topology["links"]]
    links += [f"link set {end} up" for end in ["lo", *ends]]
    subprocess.run(["ip", "-batch", "-"], input="\n".join(links), text=True, check=True)
    Path("build").mkdir()
    switches = []
    try:
        for number, (name, keys) in enumerate(topology["switches"].items()):
            subprocess.run([p4c, f"{name}.p4", "-o", keys["program"]], check=True)
            port = str(FIRST_THRIFT_PORT + number)
            words = [simple_switch, "--thrift-port", port, "--device-id", str(number)]
            for end in ends:
                if end.startswith(f"{name}-p"):
                    words += ["-i", f"{end.split('-p')[1]}@{end}"]
            switch = subprocess.Popen([*words, keys["program"]], stdin=subprocess.DEVNULL, stdout=2)
            switches.append(switch)
            wait_for(int(port))
            commands = Path(f"{name}-commands.txt").read_bytes()
            loader = [cli, "--thrift-ip", "127.0.0.1", "--thrift-port", port]
            subprocess.run(loader, input=commands, stdout=2, check=True)
        subprocess.run([*host, next(iter(topology["hosts"]))], check=True)
    finally:
        for switch in switches:
            switch.kill()
            switch.wait()


if __name__ == "__main__":
    main()
