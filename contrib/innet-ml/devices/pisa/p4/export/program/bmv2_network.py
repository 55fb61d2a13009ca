# SPDX-License-Identifier: GPL-2.0-only
"""Starts the network of topology.json on BMv2, and runs a command or a shell beside its switches.

There, `on HOST COMMAND...` runs a command on a host, whose first interface is eth0. The switches
share one new network namespace, and each host has its own. None is connected to this machine's
network, and all go away with this script. It needs root, or user namespaces.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import fcntl
import json
import os
import re
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path
from typing import Any, Callable, Iterator

EXPORT = Path(__file__).resolve().parent
BUILD = EXPORT / "build"
LIBC = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNET = 0x40000000
CLONE_NEWUSER = 0x10000000
PR_SET_PDEATHSIG = 1
SIOCETHTOOL = 0x8946
ETHTOOL_STXCSUM = 0x17
FIRST_THRIFT_PORT = 9090
START_SECONDS = 120
MTU = 9500
# BMv2 reads its ports' states from /sys, which shows the network of whoever mounted it.
WITH_OWN_SYS = ["unshare", "--mount", "sh", "-c", 'mount -t sysfs sysfs /sys; exec "$@"', "sh"]


class SetupError(Exception):
    """The network cannot be set up, or a switch has ended."""


def call_libc(name: str, *arguments: int) -> None:
    if getattr(LIBC, name)(*arguments) != 0:
        raise SetupError(f"{name}: {os.strerror(ctypes.get_errno())}; run as root, or allow user "
                         "namespaces")


def leave_this_network() -> None:
    """Moves this process to an empty network, in which it may make others."""
    user, group = os.geteuid(), os.getegid()
    call_libc("unshare", CLONE_NEWNET | (CLONE_NEWUSER if user != 0 else 0))
    if user != 0:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")


def enter_new_network(cleanup: contextlib.ExitStack) -> int:
    """Returns a file that stands for it."""
    call_libc("unshare", CLONE_NEWNET)
    with contextlib.suppress(OSError):  # IPv6 would only add packets for the switch to drop.
        Path("/proc/sys/net/ipv6/conf/default/disable_ipv6").write_text("1")
    network = os.open("/proc/self/ns/net", os.O_RDONLY)
    cleanup.callback(os.close, network)
    ip("link set lo up")
    return network


def run(words: list[Any], text: str = "") -> str:
    result = subprocess.run([str(word) for word in words], input=text, text=True, check=False,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode != 0:
        raise SetupError(f"{words[0]} failed:\n{result.stdout}")
    return result.stdout


def ip(*commands: str) -> None:
    run(["ip", "-batch", "-"], "\n".join(commands) + "\n")


def start(cleanup: contextlib.ExitStack, words: list[Any],
          **options: Any) -> subprocess.Popen[bytes]:
    """Starts a process that ends with this script, even if that is killed."""
    process = subprocess.Popen([str(word) for word in words], **options,
                               preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL))
    cleanup.callback(process.wait)
    cleanup.callback(process.kill)
    return process


def read_topology() -> Any:
    try:
        return json.loads((EXPORT / "topology.json").read_bytes())
    except ValueError as error:
        raise SetupError(f"topology.json: {error}") from error


def find_thrift_port(topology: Any, switch: str) -> int:
    return FIRST_THRIFT_PORT + list(topology["switches"]).index(switch)


def compile_program(source: Path) -> Path:
    """Compiles it again unless build/ has the result for just this text."""
    compiled = BUILD / f"{source.stem}-{zlib.crc32(source.read_bytes()):08x}.json"
    if not compiled.exists():
        partial = compiled.with_suffix(f".{os.getpid()}")
        run(["p4c-bm2-ss", source, "-o", partial])
        partial.replace(compiled)
    return compiled


class Switch:
    """A simple_switch in this process's network. It starts with empty tables."""

    def __init__(self, cleanup: contextlib.ExitStack, program: Path, commands: Path,
                 thrift_port: int, ports: list[str], folder: Path = BUILD) -> None:
        self.commands = commands
        self.thrift_port = thrift_port
        self.log = BUILD / f"switch-{thrift_port}.log"
        words = [*WITH_OWN_SYS, "simple_switch", "--thrift-port", thrift_port, "-L", "off", *ports]
        if "--notifications-addr" in run(["simple_switch", "--help"]):
            # Its default is a file in /tmp, which other switches on this machine share.
            words += ["--notifications-addr", f"tcp://127.0.0.1:{thrift_port + 10000}"]
        words += [compile_program(program), "--", "--priority-queues", 8]
        with self.log.open("wb") as log:
            self.process = start(cleanup, words, cwd=folder, stdin=subprocess.DEVNULL, stdout=log,
                                 stderr=log)

    def load(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._is_listening():
            self.require_running()
            if time.monotonic() > deadline:
                raise SetupError(f"simple_switch did not start:\n{self.log.read_text()}")
            time.sleep(0.1)
        replies = run(["simple_switch_CLI", "--thrift-ip", "127.0.0.1", "--thrift-port",
                       self.thrift_port], self.commands.read_text(encoding="utf-8-sig"))
        refusals = re.findall(r"^(?:RuntimeCmd: )*((?:Error|Invalid|\*\*\*)\W.*)", replies, re.M)
        if refusals:
            raise SetupError(f"the switch refused {len(refusals)} of {self.commands.name}, the "
                             f"first with: {refusals[0]}")

    def require_running(self) -> None:
        if self.process.poll() is not None:
            raise SetupError(f"the switch for {self.commands.name} has ended:\n"
                             + self.log.read_text())

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.thrift_port)) == 0


def fill_in_checksums(interface: str) -> None:
    """A veth leaves TCP's and UDP's checksums to hardware, and BMv2 would pass them on unfilled."""
    request = ctypes.create_string_buffer(struct.pack("II", ETHTOOL_STXCSUM, 0))
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, SIOCETHTOOL,
                    struct.pack("16sP16x", interface.encode(), ctypes.addressof(request)))


def translate(command: str) -> str:
    """Returns one of the tutorials' commands for a host as one of ip's."""
    if match := re.fullmatch(r"route add default gw (\S+) dev eth0", command):
        return f"route add default via {match[1]} dev eth0 onlink"
    if match := re.fullmatch(r"arp -i eth0 -s (\S+) (\S+)", command):
        return f"neighbour replace {match[1]} lladdr {match[2]} dev eth0"
    raise SetupError(f"topology.json: a host cannot be given the command {command!r}")


class Network:
    """A topology in the P4 tutorials' form, with fresh switches. This process is beside them."""

    def __init__(self, topology: Any, cleanup: contextlib.ExitStack) -> None:
        for name, files in topology["switches"].items():
            if "program" not in files:
                raise SetupError(f"topology.json: the export has no program for switch {name!r}")
        self.hosts = {name: enter_new_network(cleanup) for name in topology["hosts"]}
        self._home = enter_new_network(cleanup)
        self._ports: dict[str, list[str]] = {name: [] for name in topology["switches"]}
        self._interfaces: dict[str, list[str]] = {name: [] for name in self.hosts}
        for one, other, *_ in topology["links"]:
            ip(f"link add name {self._add_end(one)} type veth peer name {self._add_end(other)}")
        ip(*(f"link set {port.split('@')[1]} up" for ports in self._ports.values()
             for port in ports))
        for name, host in topology["hosts"].items():
            self._set_up_host(name, host)
        self.switches = []
        for name, files in topology["switches"].items():
            program = EXPORT / (Path(files["program"]).stem + ".p4")
            entries = files.get("cli_input") or files["runtime_json"]
            commands = EXPORT / entries.replace("-runtime.json", "-commands.txt")
            ports = [word for port in self._ports[name] for word in ("-i", port)]
            self.switches.append(Switch(cleanup, program, commands,
                                        find_thrift_port(topology, name), ports))
        for switch in self.switches:
            switch.load()

    @contextlib.contextmanager
    def on(self, host: str) -> Iterator[None]:
        call_libc("setns", self.hosts[host], CLONE_NEWNET)
        try:
            yield
        finally:
            call_libc("setns", self._home, CLONE_NEWNET)

    def get_path(self, host: str) -> str:
        """Returns the path by which other processes reach a host's namespace."""
        return f"/proc/{os.getpid()}/fd/{self.hosts[host]}"

    def require_running(self) -> None:
        for switch in self.switches:
            switch.require_running()

    def _add_end(self, end: str) -> str:
        """Returns the name and the options of a new interface for one end of a link."""
        if end in self.hosts:
            interface = f"eth{len(self._interfaces[end])}"
            self._interfaces[end].append(interface)
            return f"{interface} mtu {MTU} netns {self.get_path(end)}"
        switch, _, port = end.rpartition("-p")
        if switch not in self._ports or not port.isdecimal():
            raise SetupError(f"topology.json: {end!r} is neither a host nor a switch's port")
        interface = f"s{list(self._ports).index(switch)}p{port}"
        self._ports[switch].append(f"{port}@{interface}")
        return f"{interface} mtu {MTU}"

    def _set_up_host(self, name: str, host: Any) -> None:
        if not self._interfaces[name]:
            return
        with self.on(name):
            for interface in self._interfaces[name]:
                fill_in_checksums(interface)
            ip(f"link set eth0 address {host['mac']}",
               *(f"link set {interface} up" for interface in self._interfaces[name]),
               f"address add {host['ip']} dev eth0", *map(translate, host["commands"]))


def run_script(main: Callable[[], int]) -> None:
    """Ends with the status of `main`, or says in a line why it could not go on."""
    try:
        sys.exit(main())
    except (SetupError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def prepare(*tools: str) -> None:
    """Makes sure of the tools, and leaves this machine's network."""
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    for tool in ("p4c-bm2-ss", "simple_switch", "simple_switch_CLI", "ip", "unshare", *tools):
        if not shutil.which(tool):
            raise SetupError(f"{tool} is not on PATH")
    leave_this_network()
    BUILD.mkdir(exist_ok=True)


def write_on(network: Network, path: Path) -> None:
    cases = "".join(f"{shlex.quote(host)}) network={network.get_path(host)} ;;\n"
                    for host in network.hosts)
    path.write_text(f'#!/bin/sh\ncase $1 in\n{cases}*) echo "on: topology.json has no host $1" >&2'
                    '; exit 2 ;;\nesac\nshift\nexec nsenter --net="$network" -- "$@"\n')
    path.chmod(0o755)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="by default, your shell")
    command = parser.parse_args().command
    prepare("nsenter")
    topology = read_topology()
    with contextlib.ExitStack() as cleanup:
        network = Network(topology, cleanup)
        tools = cleanup.enter_context(tempfile.TemporaryDirectory(dir=BUILD))
        write_on(network, Path(tools) / "on")
        os.environ["PATH"] = tools + os.pathsep + os.environ["PATH"]
        if not command:
            for name in topology["switches"]:
                print(f"{name}: simple_switch_CLI --thrift-port {find_thrift_port(topology, name)}")
            print("`on HOST COMMAND` runs a command on a host, and `exit` ends the network.",
                  flush=True)
        status = start(cleanup, command or [os.environ.get("SHELL", "sh")]).wait()
        network.require_running()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    run_script(main)
