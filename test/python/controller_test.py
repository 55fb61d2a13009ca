# SPDX-License-Identifier: GPL-2.0-only
"""run p4 --controller."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import unittest
from pathlib import Path
from typing import Any

import innet
from support import SOURCE, TOOL, Case, is_running, make_frame, wait_until

EXAMPLE = SOURCE / "examples/python/learning-switch"
LEARNING = (f"--program={EXAMPLE}.p4", "--hosts=2", "--addresses=10.0.0.1/24")
SAY = "import json, time, innet\ndef say(*values): print(json.dumps(values))\n"


class Controllers(Case):
    def control(self, source: str, *flags: str) -> tuple[dict[str, float], list[Any]]:
        path = Path(self.write("my controller.py", source))
        path.write_text(SAY + path.read_text())
        return self.succeed(*LEARNING, f"--controller={path}", *flags)

    def test_the_first_packets_delay_follows_the_links(self) -> None:
        replay = self.replay((0, make_frame(7)), (0.1, make_frame(7)))
        latencies = []
        for flag in ("--control-delay=1ms", "--control-delay=3ms", "--control-rate=1Mbps"):
            metrics, _ = self.succeed(*LEARNING, replay, f"--controller={EXAMPLE}.py",
                                      "--control-delay=1ms", "--control-rate=1000Gbps", flag)
            self.assertEqual([metrics[name] for name in (
                "packets_out", "control_digests", "control_packets_out", "control_idle_timeouts",
                "control_operations")], [2, 1, 1, 1, 4])
            latencies.append(innet.Run("out").table("latency.csv")["latency_us"])
        # The digest goes up, the entries down and their answer up, and then the packet down.
        self.assertAlmostEqual(latencies[0][0] - latencies[0][1], 4000, delta=0.1)
        self.assertAlmostEqual(latencies[1][0] - latencies[0][0], 8000, delta=0.001)
        self.assertEqual(len({second for _, second in latencies}), 1)
        crossed = (32 + 8) + 2 * (32 + 8) + 2 * 32 + (32 + 60)
        self.assertAlmostEqual(latencies[2][0] - latencies[0][0], 8 * crossed, delta=0.1)

    def test_flows_complete_through_the_controller_but_not_by_its_replies(self) -> None:
        metrics, _ = self.succeed(*LEARNING, "--hosts=8", f"--controller={EXAMPLE}.py")
        self.assertEqual(metrics["flows_completed"], 8)
        for handler, completed in (("s.after(0.01, s.send, p[:6] + p[6:])", 2),
                                   ("s.send(bytes(p))", 2), ("s.send(p[:14] + bytes(46))", 0)):
            metrics, _ = self.control(f"""
                def start(s): s.multicast(1, s.ports)
                def on_digest(s, digest): s.set("sources", digest[0], "known", digest[1])
                def on_packet(s, p): {handler}
                """, "--flow-bytes=5000", "--control-until=1s")
            self.assertEqual((metrics["packets_out"], metrics["flows_completed"]), (8, completed))

    def test_a_fat_tree_of_routers_is_left_as_it_is(self) -> None:
        flags = ("--topology=fat-tree:4", "--flow-bytes=100")
        plain, _ = self.succeed(*flags)
        script = self.write("c.py", SAY + "def stop(s): say(len(s.entries(s.tables[0])), s.ports)")
        metrics, said = self.succeed(*flags, "--controller=" + script)
        self.assertEqual({name: metrics[name] for name in plain}, plain)
        self.assertEqual(len(said), 20)
        self.assertTrue(all(routes > 0 and len(ports) == 4 for routes, ports in said))

    def test_an_entry_times_out_after_its_last_hit(self) -> None:
        _, said = self.control("""
            def start(s):
                s.add("sources", 7, "known", {"port": 0}, timeout=0.01)
                s.add("sources", "00:00:00:00:00:08", "known", [0], timeout=0.01)
                s.add("sources", 9, "known", 0, timeout=0.01)
                s.delete("sources", 9)
            def on_idle(s, entry):
                say(entry.keys, round(s.now, 4))
            """, self.replay((0, make_frame(7)), (0.008, make_frame(7))), "--control-delay=1ms")
        self.assertEqual(said, [[[8], 0.011], [[7], 0.019]])

    def test_timers_end_with_the_traffic(self) -> None:
        source = """
            def start(s):
                s.every(0.004, lambda: say("every", round(s.now, 6)))
                s.after(0.005, say, "never").cancel()
                s.after(0.5, lambda: say("after", s.now, time.time()))
            """
        replay = self.replay((0, make_frame(7)), (0.009, make_frame(7)))
        self.assertEqual(self.control(source, replay)[1],
                         [["every", 0.004], ["every", 0.008], ["after", 0.5, 0.5]])
        self.assertEqual(self.control(source, replay, "--control-until=13ms")[1],
                         [["every", 0.004], ["every", 0.008], ["every", 0.012]])

    def test_controllers_that_never_rest_do_not_keep_the_run_going(self) -> None:
        for loop in ("time.sleep(0.01)", "s.entries('sources')", "s.send(bytes(60)); time.sleep(1)",
                     "try: time.sleep(0.1)\n        except: pass"):
            with self.subTest(loop):
                self.control(f"def start(s):\n    time.sleep(0)\n    while True:\n        {loop}\n",
                             "--control-delay=5ms", "--flow-bytes=100")

    def test_every_clock_and_wait_is_simulated(self) -> None:
        _, said = self.control("""
            import datetime, queue, sched, threading
            def start(s):
                began, day, done = time.time(), datetime.datetime.now(), threading.Event()
                say(1 / (time.time() - began) > 0, isinstance(day, datetime.datetime))
                plan = sched.scheduler()
                plan.enter(60, 0, s.after, (40, done.set))
                plan.run()
                say(done.wait(30), done.wait(), round(s.now, 6))
                try:
                    queue.Queue().get(timeout=20)
                except queue.Empty:
                    say(round((datetime.datetime.now() - day).total_seconds()))
            """, "--control-until=1000s")
        self.assertEqual(said, [[True, True], [False, True, 100], [120]])

    def test_a_set_up_script_may_have_handlers(self) -> None:
        script = self.write("s.py", SAY + "def start(s): s.add('destinations', 1, 'forward', 1)\n"
                            "def stop(s): say(len(s.entries('destinations')))")
        self.assertEqual(self.succeed(*LEARNING, "--entries=" + script)[1], [[1]])

    def test_a_full_queue_drops_and_an_equal_digest_is_not_sent_twice(self) -> None:
        frames = [(0.0, make_frame(1 + number // 2)) for number in range(40)]
        source = "def on_digest(s, digest): say(*digest)"
        metrics, said = self.control(source, self.replay(*frames))
        self.assertEqual(said, [[address, 0] for address in range(1, 21)])
        self.assertEqual((metrics["control_packets_in"], metrics["control_drops"]), (40, 0))
        metrics, _ = self.control(source, "--replay=in.pcap", "--control-rate=1Mbps",
                                  "--control-queue=4")
        self.assertEqual(metrics["control_digests"] + metrics["control_packets_in"], 5)

    def test_a_refusal_can_be_caught_and_loses_nothing(self) -> None:
        _, said = self.control("""
            def work(s):
                s.add("destinations", 1, "forward", 1)
                for mistake in (lambda: s.add("destinations", 1, "forward", 0),
                                lambda: s.add("destinations", 2, "forward", 512),
                                lambda: s.add("destinations", 2, "forward", 1, timeout=1),
                                lambda: s.delete("destinations", 3),
                                lambda: s.add("nowhere", 2, "forward", 1)):
                    try:
                        mistake()
                    except innet.ControlError as error:
                        say(str(error))
                say([(entry.keys, entry.args) for entry in s.entries("destinations")])
            def start(s):
                s.after(0, work, s)
            """)
        for (message,), part in zip(said, ("already has", "9 bits", "no timeouts", "no entry",
                                           "Ingress.sources")):
            self.assertIn(part, message)
        self.assertEqual(said[5:], [[[[[1], [1]]]]])

    def test_an_exception_fails_the_run_with_its_traceback(self) -> None:
        self.write("c.py", "def on_digest(s, digest):\n    return 1 / (len(digest.values) - 2)")
        result = self.run_p4(*LEARNING, "--controller=c.py")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r'(?s)c.py", line 2, in on_digest\n +return 1 /.*ZeroDiv')
        self.assertNotIn("innet/control", result.stderr)
        self.assertEqual(innet.Run("out").summary["status"], "failed")
        for source, status, message in (
                ("def start(:", 2, "line 1"), ("def ondigest(s, d): pass", 1, "defines none"),
                ("import threading; threading.Thread().start()", 1, "simulated time"),
                ("import asyncio; asyncio.run(asyncio.sleep(9))", 1, "simulated time"),
                ("import os; os._exit(3)", 1, "ended with status 3")):
            result = self.run_p4("--controller=" + self.write("c.py", source))
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertIn(message, result.stderr)

    def test_prints_keep_out_of_the_json_and_equal_runs_are_equal(self) -> None:
        self.write("c.py", "import random\ndef start(s): print(random.random(), {'a', 'b', 'c'})")
        results = [self.run_p4("--controller=c.py", "--json", f"--RngRun={n}") for n in (1, 1, 2)]
        self.assertEqual(json.loads(results[0].stdout)["status"], "ok")
        self.assertEqual(results[0].stderr, results[1].stderr)
        self.assertNotEqual(results[0].stderr, results[2].stderr)

    def test_a_sweep_notices_what_the_controller_reads(self) -> None:
        self.write("c.py", "import mine\ndef start(s): open('data.txt').read()")
        self.write("mine.py", "")
        folders: list[Path] = []
        for name in ("data.txt", "data.txt", "mine.py"):
            self.write(name, f"# {len(folders)}")
            folders.append(innet.sweep("p4", controller="c.py", hosts=[2]).path)
        self.assertEqual(len(set(folders)), 3)
        self.assertEqual(innet.sweep("p4", controller="c.py", hosts=[2]).path, folders[-1])

    def test_what_would_be_wrong_unseen_is_refused(self) -> None:
        for line, message in (
                ("switch.add('destinations', 1.5, 'flood')", "1.5 is not a whole number"),
                ("switch.after('1s', print)", "seconds, not '1s'"),
                ("ThreadPoolExecutor().submit(switch.entries, 'sources').exception()", "a thread")):
            self.write("c.py", f"""
                from concurrent.futures import ThreadPoolExecutor
                def start(switch):
                    {line}
                """)
            result = self.run_p4(*LEARNING, "--controller=c.py")
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(message, result.stderr)

    def test_killing_either_side_ends_the_other_with_a_message(self) -> None:
        self.write("c.py", """
            import os, select
            def start(switch):
                stat = open(f"/proc/{os.getppid()}/stat").read()
                print(os.getpid(), os.getppid(), stat.rpartition(") ")[2].split()[1])
                select.select([], [], [], 100)
            """)
        for victim, message in enumerate(("c.py: Python was ended by signal 9",
                                          "c.py: the simulation that it controlled has ended",
                                          "the command that started this run was killed")):
            with subprocess.Popen([TOOL, "run", "p4", "--controller=c.py", f"--out=out{victim}"],
                                  text=True, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE) as tool:
                assert tool.stdout
                pids = [int(word) for word in tool.stdout.readline().split()]
                os.kill(pids[victim], signal.SIGKILL)
                self.assertIn(message, tool.communicate()[1])
            self.assertNotEqual(tool.returncode, 0)
            wait_until(lambda: not any(map(is_running, pids)))
            self.assertEqual(list(Path().rglob(".partial")), [])
        self.assertFalse(os.path.exists("out1") or os.path.exists("out2"))
        self.assertEqual(os.listdir(self.temporary), [])


if __name__ == "__main__":
    unittest.main()
