# SPDX-License-Identifier: GPL-2.0-only
"""Runs this export's switches on BMv2 and its workers as real processes, at the lab's three levels:
1 over Ethernet, 2 over UDP, and 3 over UDP with loss and reordering.

The switches share one new network namespace, and each host has its own. None is connected to this
machine's network, and all go away with this script. It needs root, or user namespaces.
"""

import argparse
import contextlib
import ctypes
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Iterator

WORKER = Path(__file__).resolve().parent
EXPORT = WORKER.parent
BUILD = EXPORT / "build"
LIBC = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNET = 0x40000000
CLONE_NEWUSER = 0x10000000
PR_SET_PDEATHSIG = 1
FIRST_THRIFT_PORT = 9090
START_SECONDS = 60


class LabError(Exception):
    """The lab cannot be set up."""


def call_libc(name: str, *arguments: int) -> None:
    if getattr(LIBC, name)(*arguments) != 0:
        raise LabError(f"{name}: {os.strerror(ctypes.get_errno())}; run as root, or allow user "
                       "namespaces")


def leave_this_network() -> None:
    """Moves this process to an empty network, in which it may make others."""
    user, group = os.geteuid(), os.getegid()
    call_libc("unshare", CLONE_NEWNET | (CLONE_NEWUSER if user != 0 else 0))
    if user != 0:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")


def enter_new_network() -> int:
    """Returns a file that stands for it."""
    call_libc("unshare", CLONE_NEWNET)
    with contextlib.suppress(OSError):  # IPv6 would only add packets for the switch to drop.
        Path("/proc/sys/net/ipv6/conf/default/disable_ipv6").write_text("1")
    return os.open("/proc/self/ns/net", os.O_RDONLY)


def run(words: list[Any], text: str = "") -> str:
    result = subprocess.run([str(word) for word in words], input=text, text=True, check=False,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode != 0:
        raise LabError(f"{words[0]} failed:\n{result.stdout}")
    return result.stdout


def ip(*commands: str) -> None:
    run(["ip", "-batch", "-"], "\n".join(commands) + "\n")


class Lab:
    """The network of lab.json, with fresh switches. This process is in the switches' namespace."""

    def __init__(self, plan: Any, cleanup: contextlib.ExitStack) -> None:
        self.plan = plan
        self.cleanup = cleanup
        self.hosts = [enter_new_network() for _ in plan["hosts"]]
        self.home = enter_new_network()
        for network in [*self.hosts, self.home]:
            cleanup.callback(os.close, network)
        ip("link set lo up")
        for number, host in enumerate(plan["hosts"]):
            self.connect_host(self.hosts[number], host)
        for ends in plan["links"]:
            one, other = (f"s{switch}p{port}" for switch, port in ends)
            ip(f"link add name {one} type veth peer name {other}",
               f"link set {one} up", f"link set {other} up")
        for number, switch in enumerate(plan["switches"]):
            self.start_switch(number, switch)

    def connect_host(self, network: int, host: Any) -> None:
        port = "s{}p{}".format(*host["port"])
        address = self.plan["switch_ip"]
        ip(f"link add name {port} type veth peer name eth0 netns /proc/{os.getpid()}/fd/{network}",
           f"link set {port} up")
        with self.inside(network):
            ip(f"link set eth0 address {host['mac']} up",
               "link set lo up",
               f"address add {host['ip']}/32 dev eth0",
               f"route add {address}/32 dev eth0",
               f"neighbour add {address} lladdr {self.plan['switch_mac']} dev eth0")

    @contextlib.contextmanager
    def inside(self, network: int) -> Iterator[None]:
        call_libc("setns", network, CLONE_NEWNET)
        try:
            yield
        finally:
            call_libc("setns", self.home, CLONE_NEWNET)

    def start(self, words: list[Any], **options: Any) -> "subprocess.Popen[bytes]":
        """Starts a process that ends with the lab, even if this script is killed."""
        process = subprocess.Popen([str(word) for word in words], stdin=subprocess.DEVNULL,
                                   preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
                                   **options)
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.kill)
        return process

    def start_switch(self, number: int, switch: Any) -> None:
        thrift = FIRST_THRIFT_PORT + number
        words = ["simple_switch", "--device-id", number, "--thrift-port", thrift, "-L", "off"]
        for port in switch["ports"]:
            words += ["-i", f"{port}@s{number}p{port}"]
        if "--notifications-addr" in run(["simple_switch", "--help"]):
            # Its default is a file in /tmp, which other switches on this machine share.
            words += ["--notifications-addr", f"inproc://switch{number}"]
        log = BUILD / f"switch-{number}.log"
        with log.open("wb") as output:
            process = self.start([*words, compile_program(switch["program"])], stdout=output,
                                 stderr=output)
        deadline = time.monotonic() + START_SECONDS
        while not is_listening(thrift):
            if process.poll() is not None or time.monotonic() > deadline:
                raise LabError(f"simple_switch did not start:\n{log.read_text()}")
            time.sleep(0.1)
        replies = run(["simple_switch_CLI", "--thrift-ip", "127.0.0.1", "--thrift-port", thrift],
                      (EXPORT / switch["commands"]).read_text())
        if any(word in replies for word in ("Error", "Invalid", "Unknown")):
            raise LabError(f"the switch refused entries of {switch['commands']}:\n{replies}")

    def run_workers(self, command: list[Any], options: str) -> bool:
        """Returns whether every worker succeeds. The first to fail ends the others."""
        running = []
        for job, hosts in enumerate(self.plan["jobs"]):
            for rank, host in enumerate(hosts):
                environment = dict(os.environ)
                environment["SWITCHML_OPTIONS"] = (
                    f"job={job} rank={rank} switch={self.plan['switch_ip']} {options}")
                environment["PYTHONPATH"] = os.pathsep.join(
                    [str(WORKER), *filter(None, [os.environ.get("PYTHONPATH")])])
                with self.inside(self.hosts[host]):
                    running.append(self.start(command, env=environment))
        while True:
            statuses = {process.poll() for process in running}
            if None not in statuses or statuses - {None, 0}:
                return statuses == {0}
            time.sleep(0.05)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def compile_program(name: str) -> Path:
    source = EXPORT / name
    compiled = BUILD / (source.stem + ".json")
    if not compiled.exists() or compiled.stat().st_mtime <= source.stat().st_mtime:
        partial = compiled.with_suffix(".partial")
        run(["p4c-bm2-ss", source, "-o", partial])
        partial.replace(compiled)
    return compiled


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--level", type=int, choices=[1, 2, 3], help="by default, each in turn")
    parser.add_argument("--elements", type=int, default=5000, help="of the benchmark's AllReduces")
    parser.add_argument("--loss", type=float, default=0.05, help="each way, at level 3")
    parser.add_argument("--reorder", type=float, default=0.05, help="each way, at level 3")
    parser.add_argument("--timeout-ms", type=float, default=500, help="before a worker resends")
    parser.add_argument("command", nargs="*", help="after --: what each worker runs, with "
                        "SWITCHML_OPTIONS set; by default the benchmark")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    for tool in ("ip", "make", "p4c-bm2-ss", "simple_switch", "simple_switch_CLI"):
        if not shutil.which(tool):
            raise LabError(f"{tool} is not on PATH")
    plan = json.loads((WORKER / "lab.json").read_text())
    leave_this_network()
    BUILD.mkdir(exist_ok=True)
    run(["make", "-C", WORKER])
    command = arguments.command or [WORKER / "switchml-bench", f"--elements={arguments.elements}"]
    levels = {1: "interface=eth0", 2: "", 3: f"loss={arguments.loss} reorder={arguments.reorder}"}
    for level in [arguments.level] if arguments.level else levels:
        print(f"Level {level}", flush=True)
        with contextlib.ExitStack() as cleanup:
            options = f"timeout-ms={arguments.timeout_ms} {levels[level]}"
            if not Lab(plan, cleanup).run_workers(command, options):
                print(f"Level {level} failed")
                return 1
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LabError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
