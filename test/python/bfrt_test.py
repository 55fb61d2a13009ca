# SPDX-License-Identifier: GPL-2.0-only
"""Scripts for bfrt_python, as --entries and as --controller."""

from __future__ import annotations

import unittest
import warnings
from pathlib import Path
from typing import Any

import innet
from support import SOURCE, Case, make_frame

PROGRAM = (f"--program={SOURCE}/test/python/programs/features.p4", "--hosts=4")
HEAD = """import json, time
def say(*values): print(json.dumps(values))
p4 = bfrt.any_name.pipe
"""


class Scripts(Case):
    def load(self, source: str, *flags: str, role: str = "entries") -> list[Any]:
        path = Path(self.write("set up.py", source))
        path.write_text(HEAD + path.read_text())
        return self.succeed(*PROGRAM, f"--{role}={path}", *flags)[1]

    def count(self, counter: str) -> dict[int, int]:
        return {row["index"]: row["packets"] for row in innet.Run("out").table("counters.csv")
                if row["counter"].endswith(counter)}

    def test_keys_priorities_and_profiles(self) -> None:
        self.load("""
            p4.In.forward.add_with_send(dst=0x100, dst_p_length=40, port=3)
            p4.In.forward.mod_with_send("00:00:00:00:01:00", 40, 1)
            p4.In.forward.add_with_send(0x102, 48, 3)
            p4.In.forward.delete(0x102, 48)
            p4.In.hops.add_with_hop(ACTION_MEMBER_ID=5, port=2)
            p4.In.indirect.entry(dst=0x200, action_member_id=5).push()
            p4.In.rules.add_with_classify(0, 0, 0, 0xffff, 9, 1)
            p4.In.rules.add_with_classify(src=7, type_start=0x88b5, type_end=0x88b5,
                                          MATCH_PRIORITY=2, data_class=2)
            """, self.replay((0, make_frame(7, 0x102)), (0, make_frame(8, 0x1ff)),
                             (0, make_frame(8, 0x200)), (0, make_frame(8, 0x300))))
        self.assertEqual(self.count("sent"), {1: 2, 2: 1})
        self.assertEqual(self.count("classes"), {2: 1, 1: 3})

    def test_multicast_and_mirroring(self) -> None:
        self.load("""
            bfrt.pre.node.add(MULTICAST_NODE_ID=1, MULTICAST_RID=1, DEV_PORT=[1])
            bfrt.pre.mgid.add(9, [1], [False], [0])
            bfrt.pre.node.add(2, 0, [], [3])
            bfrt.pre.mgid.mod_inc(9, [2], [False], [0])
            bfrt.pre.node.delete(2)
            bfrt.pre.node.mod(MULTICAST_NODE_ID=1, DEV_PORT=[1, 2])
            p4.In.forward.add_with_spread(2, 48, 9)
            assert bfrt.mirror.cfg.get(sid=4, print_ents=False) == -1
            bfrt.mirror.cfg.add_with_normal(sid=4, session_enable=True, direction="INGRESS",
                                            ucast_egress_port=3, ucast_egress_port_valid=True)
            p4.In.rules.add_with_copy(src=8, type_end=0xffff, session=4)
            """, self.replay((0, make_frame(7)), (0, make_frame(8))))
        self.assertEqual(self.count("sent"), {1: 2, 2: 2, 3: 1})

    def test_a_controller_reads_in_simulated_time(self) -> None:
        said = self.load("""
            p4.InParser.special.add(0x88b5, 0xffff)
            p4.InParser.PORT_METADATA.add(ingress_port=0, colour=77)
            p4.In.totals.mod(REGISTER_INDEX=1, frames=10, colour=0)
            p4.In.forward.add_with_send(2, 48, 1)
            for _ in range(2):
                time.sleep(0.004)
                cell = p4.In.totals.get(1, from_hw=True, print_ents=False).data
                row = json.loads(p4.In.forward.dump(json=True, from_hw=True))[0]
                say(cell[b"In.totals.frames"], cell[b"In.totals.colour"][0], row["key"],
                    row["data"]["$COUNTER_SPEC_PKTS"], row["data"]["$COUNTER_SPEC_BYTES"])
            """, self.replay((0, make_frame(7)), (0.006, make_frame(7))), role="controller")
        key = {"hdr.ethernet.dst": [2, 48]}
        self.assertEqual(said, [[[11, 10, 10, 10], 77, key, 1, 64],
                                [[12, 10, 10, 10], 77, key, 2, 128]])

    def test_a_script_with_callbacks_stays_as_the_controller(self) -> None:
        source = """
            def learn(dev_id, pipe_id, direction, parser_id, session, digests):
                for digest in digests:
                    say(digest)
                    p4.In.known.add_with_NoAction(src=digest["src"], ENTRY_TTL=5)
                return 0
            def age(dev_id, pipe_id, direction, parser_id, entry):
                say(entry.key[b"hdr.ethernet.src"], round(time.time(), 3))
                entry.remove()
            if __name__ == "__main__":
                p4.In.known.set_default_with_tell()
                p4.InDeparser.seen.callback_register(learn)
                p4.In.known.idle_table_set_notify(enable=True, callback=age)
            """
        replay = self.replay(*((seconds, make_frame(7)) for seconds in (0, 0.002, 0.02)))
        digest = [{"src": 7, "port": 0}]
        for role in ("entries", "controller"):
            self.assertEqual(self.load(source, replay, role=role),
                             [digest, [7, 0.007], digest, [7, 0.025]])

    def test_clearing_all_and_loading_a_dump(self) -> None:
        said = self.load("""
            from bfrtcli import bfrt
            p4.In.rules.add_with_classify(7, 0xff, 1, 2, 3, 4)
            dump = p4.In.rules.dump(json=True)
            for table in p4.info(return_info=True, print_info=False):
                if table["type"] == "MATCH_DIRECT":
                    table["node"].clear(batch=True)
            say(p4.In.rules.info(return_info=True, print_info=False)["usage"])
            p4.clear()
            p4.In.rules.add_from_json(dump)
            say(p4.In.rules.dump(json=True) == dump)
            """)
        self.assertEqual(said, [[0], [True]])

    def test_what_cannot_be_done_is_refused_at_its_line(self) -> None:
        for line, message in (
                ("p4.In.forward.add_with_send(1, 48, prot=1)", "got prot"),
                ("p4.In.forward.add_with_drop(1, 48)", "no action 'drop'"),
                ("p4.In.totals.mod(2, 0, 0)", "no cell 2"),
                ("[p4.In.known.add_with_NoAction(n) for n in range(17)]", "full at 16"),
                ("bfrt.tf1.pktgen.app_cfg.add(1)", "no 'pktgen' in the simulation"),
                ("while True: time.sleep(1)", "--controller")):
            result = self.run_p4(*PROGRAM, "--entries=" + self.write("s.py", HEAD + line))
            self.assertEqual(result.returncode, 2, result.stderr)
            self.assertRegex(result.stderr, f'(?s)s.py", line 4.*{message}')
            self.assertFalse(Path("out").exists())

    def test_an_export_runs_with_its_own_script(self) -> None:
        warnings.simplefilter("ignore", innet.Notice)
        original = innet.run("p4", hosts=4, target="tofino")
        exported = innet.export("p4", hosts=4, target="tofino")
        program, script = (next(exported.path.glob(pattern)) for pattern in ("*.p4", "*.py"))
        again = innet.run("p4", hosts=4, target="tofino", program=program, entries=script)
        self.assertEqual(again.metrics["packets_out"], original.metrics["packets_out"])
        self.assertEqual(again.table("flows.csv")["size_bytes"], [14720] * 4)
        self.assertNotIn(None, again.table("flows.csv")["fct_us"])


if __name__ == "__main__":
    unittest.main()
