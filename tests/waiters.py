"""Recording waiters.c with --off-cpu, and what its threads say of themselves."""
import collections
import os
from pathlib import Path

from harness import build, profctl

Truth = collections.namedtuple("Truth", "name tid life cpu runnable")


def stolen_seconds(cpu):
    """What a hypervisor has kept from that CPU, or all. To a running thread, it is in no state."""
    label = "cpu " if cpu is None else f"cpu{cpu} "
    (line,) = (line for line in Path("/proc/stat").read_text().splitlines()
               if line.startswith(label))
    return int(line.split()[8]) / os.sysconf("SC_CLK_TCK")


def record_waiters(db, *ways, cpu=None, options=()):
    """Each thread's Truth, and the seconds stolen meanwhile."""
    pin = () if cpu is None else ("taskset", "-c", cpu)
    before = stolen_seconds(cpu)
    output = profctl("record", "--db", db, "--off-cpu", *options, "--",
                     *pin, build("waiters.c"), *ways).stdout
    truths = [Truth(name, int(tid), *map(float, figures))
              for name, tid, *figures in map(str.split, output.splitlines())]
    return truths, stolen_seconds(cpu) - before
