"""Threads that wake each other on different CPUs, against the kernel's schedstat."""
import os
from pathlib import Path

import pytest

from harness import build, profctl, value


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def test_the_switch_to_a_woken_thread_is_not_counted_as_runnable(db):
    before = stolen_seconds()
    output = profctl("record", "--db", db, "--off-cpu", "--", build("waiters.c"), "pinger",
                     "ponger").stdout
    stolen = stolen_seconds() - before
    rows = {name: figures for name, *figures in map(str.split, output.splitlines())}
    for tid, life, _, runnable in (rows["pinger"], rows["ponger"]):
        seen = value(db, "SELECT sum(weight_ns) / 1e9 FROM samples WHERE state = 'runnable' AND"
                     " tid = ?", int(tid))
        assert seen == pytest.approx(float(runnable), abs=0.02 * float(life) + stolen)
