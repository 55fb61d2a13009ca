# SPDX-License-Identifier: GPL-2.0-only
"""The controller of learning-switch.p4: it learns addresses, and forgets those that fall silent.

    ./innet run p4 --program=examples/python/learning-switch.p4 --addresses=10.0.0.1/24 \\
        --controller=examples/python/learning-switch.py --control-delay=1ms
"""

import innet

EVERY_PORT = 1
AGE_S = 0.3


def start(switch: innet.Switch) -> None:
    switch.multicast(EVERY_PORT, switch.ports)


def on_digest(switch: innet.Switch, digest: innet.Digest) -> None:
    address, port = digest
    with switch.batch():
        switch.set("sources", address, "known", port, timeout=AGE_S)
        switch.set("destinations", address, "forward", port)


def on_packet(switch: innet.Switch, packet: bytes) -> None:
    switch.send(packet)  # Its digest came first, so the switch knows its source by now.


def on_idle(switch: innet.Switch, entry: innet.Entry) -> None:
    with switch.batch():
        switch.delete(entry)
        switch.delete("destinations", entry.keys)
