"""The time that the kernel spends in profd's BPF program, by its own statistics."""
import contextlib
import sqlite3
import subprocess

from footprint import descriptor_figures
from measure import PROFCTL, PROGRAMS, ROUNDS, Command, bpf_statistics, scratch_folder, spread


def microseconds_a_sample(target: Command) -> float:
    """Start-up included. The daemon is read while the target waits for its input to end."""
    script = '"$@" >/dev/null; echo; cat'
    with subprocess.Popen([PROFCTL, "record", "--db", "profd.db", "--freq", "10000", "--",
                           "sh", "-c", script, "sh", *target], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as record:
        assert record.stdout
        record.stdout.readline()
        daemon = int(subprocess.check_output(["pgrep", "-xP", str(record.pid), "profd"]))
        run_time_ns, runs = descriptor_figures(daemon, "run_time_ns", "run_cnt")
    return run_time_ns / runs / 1000


def mean_depth() -> float:
    """Of every 50th sample's stack, without inlined frames."""
    with contextlib.closing(sqlite3.connect("file:profd.db?mode=ro", uri=True)) as store:
        stacks = [stack for (stack,) in store.execute("SELECT stack_id FROM samples")][::50]
        return sum(store.execute("SELECT count(*) FROM stack_frames WHERE stack_id = ? AND "
                                 "NOT inlined", (stack,)).fetchone()[0]
                   for stack in stacks) / len(stacks)


def main() -> None:
    print(f"\n{'BPF time at 10 kHz':20}{'µs a sample':>22}{'frames':>8}")
    for name, target in PROGRAMS.items():
        times = []
        for _ in range(ROUNDS):
            with scratch_folder(), bpf_statistics():
                times.append(microseconds_a_sample(target))
                depth = mean_depth()
        print(f"{name:20}{spread(times, 1):>22}{depth:8.0f}", flush=True)


if __name__ == "__main__":
    main()
