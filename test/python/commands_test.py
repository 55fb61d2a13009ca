# SPDX-License-Identifier: GPL-2.0-only
"""run, sweep, check and export."""

from __future__ import annotations

import datetime
import importlib.util
import json
import os
import signal
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

import innet
from innet.table import read_table
from support import SOURCE, TOOL, Case, is_running, wait_until


class Commands(Case):
    def test_a_run_equals_the_tools_own(self) -> None:
        run = innet.run("p4", hosts=2, flow_bytes=3000, delay=datetime.timedelta(microseconds=3),
                        pcap=False, load=None, addresses=["10.1.0.1", "10.2.0.1"])
        alone = subprocess.check_output(
            [TOOL, "run", "p4", "--hosts=2", "--flow-bytes=3000", "--delay=3us", "--json",
             "--addresses=10.1.0.1,10.2.0.1"])
        self.assertEqual(run.metrics, json.loads(alone)["metrics"])
        self.assertEqual(run.parameters, json.loads(alone)["parameters"])
        self.assertEqual(sorted(os.listdir("results")), ["p4-1", "p4-2"])
        self.assertEqual(run.table("flows.csv")["size_bytes"], [3000, 3000])
        self.assertEqual(innet.Run("results/p4-1").metrics, run.metrics)

    def test_errors_are_the_tools_and_leave_nothing(self) -> None:
        with self.assertRaisesRegex(innet.InputError, "^unknown flag.*--hosts"):
            innet.run("p4", hots=2)
        with self.assertRaisesRegex(innet.FitError, "does not fit"):
            innet.export("p4", target="tofino", hosts=300)
        self.assertEqual(os.listdir(), [])
        self.write("wrong.stf", "packet 0 00\nexpect 1 00\n")
        with self.assertRaises(innet.CheckError) as failure:
            innet.run("p4", stf="wrong.stf")
        assert failure.exception.run
        self.assertEqual(failure.exception.run.metrics["stf_mismatches"], 1)

    def test_a_description_has_the_design_and_no_metrics(self) -> None:
        self.assertIsNone(innet.run("p4", hosts=2, out="both").design)
        for run in (innet.run("p4", hosts=3, describe=True), innet.Run("results/p4-1"),
                    innet.run("p4", "--describe", hosts=3, out="both")):
            assert run.design
            self.assertIn("topology", run.design)
            self.assertEqual((run.metrics, run.parameters["hosts"]), ({}, 3))

    def test_what_gives_no_result_is_refused(self) -> None:
        self.assertIn("hosts", innet.flags("p4")["name"])
        commands: tuple[Any, ...] = innet.run, innet.sweep, innet.check, innet.export
        for command in commands:
            for word, message in (("--help", "innet.flags"), ({"hosts": 2}, "give keywords")):
                self.assertRaisesRegex(innet.InputError, message, command, "p4", word, target="x")
        self.assertRaisesRegex(innet.InputError, "out=", innet.run, "p4", "--out", "there")
        self.assertRaisesRegex(innet.InputError, "--RngRun", innet.run, "p4", seed=1)
        self.assertEqual(os.listdir(), [])

    def test_a_notice_is_a_warning(self) -> None:
        with self.assertWarnsRegex(innet.Notice, "--control-delay"):
            innet.run("p4", hosts=2, control_delay="1ms")

    def test_a_sweep_has_its_rows_even_if_some_are_refused(self) -> None:
        with self.assertWarnsRegex(innet.Notice, "2 of 4 runs"):
            grid = innet.sweep("p4", hosts=2, pipes=range(1, 6, 4), runs=2, out="the grid",
                               quiet=True)
        results = grid.table("results.csv")
        self.assertEqual(results["status"], ["ok", "ok", "error", "error"])
        self.assertEqual(results["packets_out"], [20, 20, None, None])
        self.assertEqual([run.metrics["packets_out"] for run in grid.runs], [20, 20])
        with self.assertRaisesRegex(innet.InputError, "--pipes"):
            innet.sweep("p4", pipes=[5, 6])

    def test_check_and_export(self) -> None:
        verdict = innet.check("p4", hosts=2, target="tofino")
        self.assertTrue(verdict)
        self.assertEqual(len(verdict.table()), verdict.programs[0]["stages_used"])
        misfit = innet.check("p4", hosts=300, target="tofino")
        self.assertFalse(misfit)
        self.assertTrue(misfit.violations)
        model = innet.check("inference", model=SOURCE / "examples/classifier/forest.onnx",
                            flow_slots=2**22)
        self.assertFalse(model)
        self.assertIn("it fits with --flow-slots=", model.violations[0]["message"])
        exported = innet.export("p4", hosts=2, target="bmv2")
        self.assertTrue(any(name.endswith(".p4") and (exported.path / name).exists()
                            for name in exported.files))

    def test_a_column_has_one_type_and_text_stays_text(self) -> None:
        table = read_table(Path(self.write("t.csv", 'a,b,c,d\n1,1,007,\'=x\n,2.5,8,"p,q"\n')))
        self.assertEqual(table, [{"a": 1, "b": 1.0, "c": "007", "d": "=x"},
                                 {"a": None, "b": 2.5, "c": "8", "d": "p,q"}])

    @unittest.skipUnless(importlib.util.find_spec("pandas"), "pandas is not installed")
    def test_tables_load_into_pandas(self) -> None:
        import pandas

        run = innet.run("p4", hosts=2)
        for frame in (pandas.DataFrame(run.table("flows.csv")), run.table("flows.csv").to_pandas()):
            pandas.testing.assert_frame_equal(frame, pandas.read_csv(run.path / "flows.csv"))
        delay = pandas.Timedelta(1500, "ns")
        for value in (delay, delay.to_timedelta64(), pandas.Series([delay])):
            self.assertEqual(innet.run("p4", hosts=2, delay=value).parameters["delay"], "1.5us")

    def test_only_env_and_fit_need_other_packages(self) -> None:
        script = "from innet import *; import innet; print(run('p4', hosts=2).tables); innet.Env"
        bare = subprocess.run([sys.executable, "-S", "-c", script], capture_output=True, text=True)
        self.assertIn("flows.csv", bare.stdout)
        self.assertIn("innet.Env needs the package gymnasium", bare.stderr)

    def test_a_run_ends_with_its_python(self) -> None:
        self.write("slow.py", """
            import os, select
            def start(switch):
                print(os.getppid())
                select.select([], [], [], 100)
            """)
        for ending in (signal.SIGINT, signal.SIGKILL):
            script = ("import innet, signal; signal.signal(2, signal.default_int_handler); "
                      "innet.run('p4', controller='slow.py', out='out')")
            with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE,
                                  stderr=subprocess.DEVNULL) as python:
                assert python.stdout
                simulation = int(python.stdout.readline())
                python.send_signal(ending)
            wait_until(lambda: not is_running(simulation))
            self.assertEqual(os.listdir(), ["slow.py"])


if __name__ == "__main__":
    unittest.main()
