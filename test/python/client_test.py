# SPDX-License-Identifier: GPL-2.0-only
"""Scripts for bfrt_grpc.client, as --entries and as --controller."""

from __future__ import annotations

import unittest
from pathlib import Path
from typing import Any

import innet
from support import SOURCE, Case, make_frame

PROGRAM = (f"--program={SOURCE}/test/python/programs/features.p4", "--hosts=4")
HEAD = """import json, sys, time, grpc
import bfrt_grpc.client as gc
def say(*values): print(json.dumps(values))
client = gc.ClientInterface("switch.invalid:50052", client_id=0, device_id=0)
info, target = client.bfrt_info_get("any_name"), gc.Target(0, pipe_id=0xffff)
forward, known = info.table_get("forward"), info.table_get("pipe.In.known")
def route(dst): return forward.make_key([gc.KeyTuple("hdr.ethernet.dst", dst, prefix_len=48)])
def send(port): return forward.make_data([gc.DataTuple("port", port)], "In.send")
"""


class Clients(Case):
    def load(self, source: str, *flags: str, role: str = "entries") -> list[Any]:
        path = Path(self.write("client.py", source))
        path.write_text(HEAD + path.read_text())
        return self.succeed(*PROGRAM, f"--{role}={path}", *flags)[1]

    def count_sent(self) -> dict[int, int]:
        return {row["index"]: row["packets"] for row in innet.Run("out").table("counters.csv")
                if row["counter"].endswith("sent")}

    def test_entries_steer_packets_and_a_refusal_spares_the_rest(self) -> None:
        said = self.load("""
            forward.info.key_field_annotation_add("hdr.ethernet.dst", "mac")
            forward.entry_add(target, [route("00:00:00:00:00:02")], [send(1)])
            try:
                forward.entry_add(target, [route(2), route(3), route(3)], [send(2)] * 3)
            except gc.BfruntimeRpcException as error:
                say([(place, each.canonical_code) for place, each in error.sub_errors_get()])
            nodes, groups = info.table_get("$pre.node"), info.table_get("$pre.mgid")
            group = groups.make_key([gc.KeyTuple("$MGID", 9)])
            groups.entry_add(target, [group])
            for port in (1, 2, 3):
                nodes.entry_add(target, [nodes.make_key([gc.KeyTuple("$MULTICAST_NODE_ID", port)])],
                                [nodes.make_data([gc.DataTuple("$DEV_PORT", int_arr_val=[port])])])
            for flag, ids in ((0, [1, 2]), (0, [3]), (1, [2])):
                groups.entry_mod_inc(target, [group], [groups.make_data(
                    [gc.DataTuple("$MULTICAST_NODE_ID", int_arr_val=ids)])], flag)
            forward.entry_add(target, [route(4)],
                              [forward.make_data([gc.DataTuple("group", 9)], "spread")])
            data, key = next(forward.entry_get(target, [route(3)]))
            say(key.to_dict(), data.to_dict()["action_name"], data.to_dict()["port"])
            """, self.replay(*((0, make_frame(7, dst)) for dst in (2, 3, 4))))
        key = {"hdr.ethernet.dst": {"value": "00:00:00:00:00:03", "prefix_len": 48}}
        self.assertEqual(said, [[[[0, 6], [2, 6]]], [key, "In.send", 2]])
        self.assertEqual(self.count_sent(), {1: 2, 2: 1, 3: 1})

    def test_a_call_takes_one_round_trip(self) -> None:
        said = self.load("""
            time.sleep(0)
            keys, totals = [route(n) for n in range(10)], info.table_get("totals")
            cells = [totals.make_key([gc.KeyTuple("$REGISTER_INDEX", n)]) for n in range(2)]
            for call in (lambda: forward.entry_add(target, keys, [send(1)] * 10),
                         lambda: forward.entry_mod(target, keys, [send(2)] * 10),
                         lambda: forward.entry_get(target, keys), lambda: forward.entry_get(target),
                         lambda: totals.entry_get(target, cells),
                         lambda: forward.entry_del(target, keys)):
                before = time.time()
                say(len(list(call() or [])), round(time.time() - before, 4))
            """, "--control-delay=1ms", "--control-until=1s", role="controller")
        self.assertEqual(said, [[rows, 0.002] for rows in (0, 0, 10, 10, 2, 0)])

    def test_a_loop_gets_digests_and_timeouts_and_its_ctrl_c_at_the_end(self) -> None:
        source = """
            known.default_entry_set(target, known.make_data([], "In.tell"))
            known.attribute_idle_time_set(target, True)
            try:
                while True:
                    seen, = info.learn_get("seen").make_data_list(client.digest_get())
                    key = known.make_key([gc.KeyTuple("hdr.ethernet.src", seen.to_dict()["src"])])
                    data = known.make_data([gc.DataTuple("$ENTRY_TTL", 5)], "NoAction")
                    known.entry_add(target, [key], [data])
                    idle = info.key_from_idletime_notification(client.idletime_notification_get())
                    say(idle == key, round(time.time(), 3))
                    known.entry_del(target, [idle])
            except KeyboardInterrupt:
                open(sys.argv[1], "w").write(sys.argv[2])
                sys.exit(1)
            """
        replay = self.replay(*((seconds, make_frame(7)) for seconds in (0, 0.002, 0.02)))
        for role in ("entries", "controller"):
            said = self.load(source, replay, f"--controller-args={role}.txt 'the end'", role=role)
            self.assertEqual(said, [[True, 0.007], [True, 0.025]])
            self.assertEqual(Path(role + ".txt").read_text(), "the end")

    def test_a_module_may_hold_the_client_and_a_ptf_test_the_entries(self) -> None:
        self.write("core.py", HEAD + "forward.entry_add(target, [route(2)], [send(3)])")
        self.write("main.py", "import time\nstart = time.time()\nimport core")
        self.write("ptf test.py", """
            import ptf.testutils
            from bfruntime_client_base_tests import BfRuntimeTest
            import bfrt_grpc.client as gc
            class Load(BfRuntimeTest):
                def setUp(self):
                    BfRuntimeTest.setUp(self, 0, "any_name")
                def runTest(self):
                    table = self.interface.bfrt_info_get().table_get("forward")
                    key = table.make_key([gc.KeyTuple("hdr.ethernet.dst", 2, None, 48)])
                    data = table.make_data([gc.DataTuple("port", 3)], "send")
                    table.entry_add(gc.Target(), [key], [data])
            """)
        for flag in ("--controller=main.py", "--entries=ptf test.py"):
            self.succeed(*PROGRAM, flag, self.replay((0, make_frame(7))))
            self.assertEqual(self.count_sent(), {3: 1})

    def test_what_is_not_simulated_fails_the_run_even_if_it_is_caught(self) -> None:
        for line, message in (
                ("forward.entry_add(gc.Target(pipe_id=1), [route(2)], [send(1)])", "same entries"),
                ("forward.attribute_dyn_key_mask_set(target, route(2))", "not simulated"),
                ("info.table_get('totals').attribute_entry_scope_set(target, "
                 "predefined_pipe_scope=False)", "a scope other"),
                ("gc.ClientInterface('other.invalid:50052', 0, 0)", "a second"),
                ("import p4runtime_lib.helper", "real switches")):
            script = self.write("s.py", f"{HEAD}try: {line}\nexcept: pass")
            result = self.run_p4(*PROGRAM, "--entries=" + script)
            self.assertEqual(result.returncode, 2, result.stderr)
            self.assertRegex(result.stderr, f'(?s)s.py", line 9.*{message}')


if __name__ == "__main__":
    unittest.main()
