"""profd against `perf record --call-graph dwarf` at 10 kHz, on real programs.

A program runs under the bare timer, under profd and under perf in alternation. CPU time is that of
a cgroup made for the run, so it holds the target, the interrupts, the profiler and all its helpers.
"""
import contextlib
import os
import sqlite3
import subprocess
import time
from pathlib import Path

from measure import (BUILD, PROFCTL, PROGRAMS, ROOT, ROUNDS, Command, cpu_seconds, scratch_folder,
                     spread)

Figures = dict[str, float]

PROFD_RECORD: Command = [PROFCTL, "record", "--db", "profd.db", "--freq", "10000", "--"]
PERF_RECORD: Command = ["perf", "record", "-e", "cpu-clock", "-F", "10000", "--call-graph", "dwarf",
                        "--"]
PERF_REPORT: Command = ["perf", "report", "--stdio", "--no-children"]
PERF_PATIENCE_SECONDS = 60
LONG_SECONDS = 30
ROWS = [
    ("CPU above the floor until the answer, s", "added", 2),
    ("  outside the target, s", "outside", 2),
    ("Complete user stacks, %", "complete", 2),
    ("From the end to a report by line, s", "latency", 2),
]


def timed(target: Command) -> Command:
    """Leaves the target's CPU time in one file, and the time of its end in another."""
    return ["bash", "-c", 'TIMEFORMAT="%U %S"; { time "$@"; } 2>used; date +%s.%N >ended', "bash",
            *target]


def record(recorder: Command, target: Command, report: Command, floor: float) -> Figures:
    total = cpu_seconds(*recorder, *timed(target))
    finished = time.time()
    total += cpu_seconds(*report)
    return {"added": total - floor,
            "outside": total - sum(map(float, Path("used").read_text().split()[-2:])),
            "finishing": finished - float(Path("ended").read_text()),
            "reporting": time.time() - finished}


def profd_counts() -> tuple[int, int, int]:
    with contextlib.closing(sqlite3.connect("file:profd.db?mode=ro", uri=True)) as store:
        return store.execute("SELECT samples, kernel_only, truncated FROM recordings").fetchone()


def with_profd(target: Command, floor: float) -> Figures:
    figures = record(PROFD_RECORD, target, [PROFCTL, "report", "--db", "profd.db", "--by", "line"],
                     floor)
    samples, kernel_only, truncated = profd_counts()
    return {**figures, "latency": figures["finishing"] + figures["reporting"],
            "complete": 100 - 100 * truncated / (samples - kernel_only)}


def perf_complete_percent() -> float:
    """Generous to perf: a stack counts once it gets as far as libc's or the loader's start-up."""
    text = subprocess.check_output(
        ["perf", "script", "-F", "ip,sym,dso", "--no-inline", "--max-stack", "2048"],
        text=True, errors="replace", stderr=subprocess.DEVNULL)
    stacks = [[line for line in sample.split("\n") if line and "[kernel" not in line]
              for sample in text.split("\n\n")]
    ends = [stack[-3:] for stack in stacks if stack]
    return 100 * sum(any("_start" in frame for frame in end) for end in ends) / len(ends)


def perf_line_report_seconds() -> float:
    began = time.monotonic()
    subprocess.run(["timeout", str(PERF_PATIENCE_SECONDS), *PERF_REPORT, "--sort", "srcline",
                    "-g", "none"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.monotonic() - began


def with_perf(target: Command, floor: float, is_first: bool) -> Figures:
    """Its answer is by function, without lines or inlined frames. Slow rows are taken once."""
    figures = record(PERF_RECORD, target, [*PERF_REPORT, "--no-inline", "--sort", "symbol"], floor)
    if is_first:
        figures["latency"] = figures["finishing"] + perf_line_report_seconds()
        figures["complete"] = perf_complete_percent()
    return figures


def compare(name: str, target: Command) -> None:
    alone, floors, ours, theirs = [], [], [], []
    for number in range(ROUNDS):
        with scratch_folder():
            alone.append(cpu_seconds(*timed(target)))
            floors.append(cpu_seconds(BUILD / "bench/floor", "10000", *timed(target)))
            ours.append(with_profd(target, floors[-1]))
            theirs.append(with_perf(target, floors[-1], number == 0))

    print(f"\n{name}: CPU alone {spread(alone, 2)} s; under the bare timer {spread(floors, 2)} s")
    print(f"{'':42}{'profd':>26}{'perf':>26}")
    for label, key, digits in ROWS:
        cells = (spread([run[key] for run in runs if key in run], digits)
                 for runs in (ours, theirs))
        print(f"{label:42}" + "".join(f"{cell:>26}" for cell in cells), flush=True)


def bytes_a_sample(name: str) -> float:
    """The compiler gets other work each time: profd's own sources, in turn with its own."""
    script = 'while :; do "$@"; done'
    if name == "g++":
        script = (f'cd {ROOT}; while :; do "$@"; ls store/*.c analysis/*.c | shuf -n 5 | xargs -n 1'
                  ' gcc -O2 -I. -D_GNU_SOURCE $(pkg-config --cflags glib-2.0) -S -o /dev/null;'
                  ' done')
    with scratch_folder():
        subprocess.run([*PROFD_RECORD, "timeout", str(LONG_SECONDS), "sh", "-c", script, "sh",
                        *PROGRAMS[name]], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return os.path.getsize("profd.db") / profd_counts()[0]


def seconds_for_nothing(*recorder: str | Path) -> float:
    with scratch_folder():
        began = time.monotonic()
        subprocess.run([*recorder, "true"], check=True, capture_output=True)
        return time.monotonic() - began


def main() -> None:
    print(f"\nAt 10 kHz, {ROUNDS} rounds. perf's report by line is stopped at "
          f"{PERF_PATIENCE_SECONDS} s.")
    for program in PROGRAMS.items():
        compare(*program)
    print(f"\nBytes a sample after {LONG_SECONDS} s:",
          ", ".join(f"{name} {bytes_a_sample(name):.0f}" for name in PROGRAMS))
    ours, theirs = zip(*((seconds_for_nothing(PROFCTL, "record", "--db", "profd.db", "--"),
                          seconds_for_nothing(*PERF_RECORD)) for _ in range(7)))
    print(f"Recording `true`, s: profd {spread(ours, 2)}, perf {spread(theirs, 2)}")


if __name__ == "__main__":
    main()
