"""What a probe costs the target, against a uprobe whose BPF program does nothing."""
import contextlib
import re
import sqlite3
import subprocess
from pathlib import Path

from measure import BUILD, PROFCTL, ROUNDS, scratch_folder, spread

PROGRAM = BUILD / "bench/probed_calls"
MOST_TIMES_EMPTY = 1.2


def call_ns(*command: str | Path) -> float:
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def empty_ns(function: str) -> float:
    """bfd gives code its address as its offset."""
    symbols = subprocess.check_output(["nm", PROGRAM], text=True)
    (offset,) = re.findall(rf"^(\w+) t {function}$", symbols, re.MULTILINE)
    return call_ns(PROGRAM, function, offset)


def recorded_ns(function: str, *option: str) -> tuple[float, float]:
    """What a call took, and what profd estimates that it did."""
    with scratch_folder():
        took = call_ns(PROFCTL, "record", "--db", "profd.db", "--freq", "1", *option, "--",
                       PROGRAM, function)
        with contextlib.closing(sqlite3.connect("file:profd.db?mode=ro", uri=True)) as store:
            return took, store.execute("SELECT cost_ns / hits FROM probes").fetchone()[0]


def main() -> None:
    for function in ("emulated", "stepped"):
        empty, counted, events = [], [], []
        for _ in range(5 * ROUNDS):
            empty.append(empty_ns(function))
            counted.append(recorded_ns(function, "--count", function))
            events.append(recorded_ns(function, "--probe", f"call={function}"))
        print(f"\n{f'A probe, {function}':20}{'ns a call':>26}{'times empty':>22}{'estimate':>26}")
        print(f"{'empty uprobe':20}{spread(empty, 0):>26}")
        for name, runs in (("--count", counted), ("--probe", events)):
            took, estimates = zip(*runs)
            ratios = [ours / floor for ours, floor in zip(took, empty)]
            print(f"{name:20}{spread(took, 0):>26}{spread(ratios, 2):>22}"
                  f"{spread(estimates, 0):>26}", flush=True)
    print(f"The target for --count is at most {MOST_TIMES_EMPTY} times empty.")


if __name__ == "__main__":
    main()
