"""profd against `perf record --call-graph dwarf` at 10 kHz, on real programs.

A program runs alone, under profd and under perf in alternation, and each figure is a median with
its range. CPU time is that of a cgroup made for the run, so it holds the target, the timer's
interrupts, the profiler and all its helpers.
"""
import contextlib
import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROFCTL = ROOT / os.environ.get("BUILD", "build") / "profctl"
ROUNDS = int(os.environ.get("ROUNDS", 3))
PROGRAMS = {
    "sqlite3": ["/usr/bin/sqlite3", ":memory:", f".read {ROOT}/bench/workload.sql"],
    "python3": ["/usr/bin/python3", "-c",
                "import json\nfor i in range(400000): json.loads(json.dumps({'a': [i, str(i)]}))"],
}
ROWS = [
    ("CPU added by recording, s", "recording", 2),
    ("CPU added until a line report, s", "answering", 2),
    ("Bytes a sample", "bytes", 0),
    ("Complete user stacks, %", "complete", 2),
    ("From the target's end to a line report, s", "latency", 2),
]


def own_cgroup():
    mount = subprocess.check_output(["findmnt", "-nfo", "TARGET", "-t", "cgroup2"], text=True)
    path = Path("/proc/self/cgroup").read_text().rpartition("0::")[2]
    return mount.strip() + path.strip()


def cpu_seconds(*command):
    group = Path(tempfile.mkdtemp(prefix="profd-bench-", dir=own_cgroup()))
    try:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                       preexec_fn=lambda: (group / "cgroup.procs").write_text("0"))
        while "populated 1" in (group / "cgroup.events").read_text():
            time.sleep(0.01)
        return int((group / "cpu.stat").read_text().split()[1]) / 1e6
    finally:
        group.rmdir()


def measure(record, report, target, alone):
    """The target leaves the time of its end in a file."""
    recording = cpu_seconds(*record, "--", "sh", "-c", '"$@"; date +%s.%N >ended', "sh", *target)
    reporting = cpu_seconds(*report)
    return {"recording": recording - alone, "answering": recording + reporting - alone,
            "latency": time.time() - float(Path("ended").read_text())}


def with_profd(target, alone):
    figures = measure([PROFCTL, "record", "--db", "profd.db", "--freq", "10000"],
                      [PROFCTL, "report", "--db", "profd.db", "--by", "line"], target, alone)
    with contextlib.closing(sqlite3.connect("file:profd.db?mode=ro", uri=True)) as store:
        samples, kernel_only, truncated = store.execute(
            "SELECT samples, kernel_only, truncated FROM recordings").fetchone()
    return {**figures, "bytes": os.path.getsize("profd.db") / samples,
            "complete": 100 - 100 * truncated / (samples - kernel_only)}


def perf_stacks():
    """For each sample, its user frames as lines of "ADDRESS SYMBOL (FILE)", innermost first."""
    text = subprocess.check_output(
        ["perf", "script", "-F", "ip,sym,dso", "--no-inline", "--max-stack", "2048"],
        text=True, errors="replace", stderr=subprocess.DEVNULL)
    return [[line for line in sample.split("\n") if line and "[kernel" not in line]
            for sample in text.split("\n\n") if sample.strip()]


def with_perf(target, alone):
    figures = measure(
        ["perf", "record", "-e", "cpu-clock", "-F", "10000", "--call-graph", "dwarf"],
        ["perf", "report", "--stdio", "--sort", "srcline", "--no-children", "-g", "none"],
        target, alone)
    stacks = perf_stacks()
    user_stacks = [stack for stack in stacks if stack]
    # Generous to perf: a stack counts once it gets as far as libc's or the loader's start-up.
    complete = sum(any("_start" in frame for frame in stack[-3:]) for stack in user_stacks)
    return {**figures, "bytes": os.path.getsize("perf.data") / len(stacks),
            "complete": 100 * complete / len(user_stacks)}


def summary(values, digits):
    low, middle, high = (f"{value:,.{digits}f}"
                         for value in (min(values), statistics.median(values), max(values)))
    return f"{middle} ({low} to {high})"


def compare(name, target):
    alone, ours, theirs = [], [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ.update(HOME=folder, XDG_CACHE_HOME=folder, DEBUGINFOD_URLS="")
            alone.append(cpu_seconds(*target))
            ours.append(with_profd(target, alone[-1]))
            theirs.append(with_perf(target, alone[-1]))

    print(f"\n{name}, {summary(alone, 2)} s of CPU alone, {ROUNDS} rounds")
    print(f"{'':42}{'profd':>26}{'perf':>26}")
    for label, key, digits in ROWS:
        cells = (summary([run[key] for run in runs], digits) for runs in (ours, theirs))
        print(f"{label:42}" + "".join(f"{cell:>26}" for cell in cells), flush=True)


if __name__ == "__main__":
    for program in PROGRAMS.items():
        compare(*program)
