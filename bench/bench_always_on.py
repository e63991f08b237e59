"""The always-on daemon's cost, in a PID namespace that holds only it and the load."""
import contextlib
import os
import sqlite3
import subprocess
import time

import daemons
import footprint
from measure import PROGRAMS, Command, bpf_statistics

CPUS = len(os.sched_getaffinity(0))
WARM_UP_SECONDS = 20
SECONDS = int(os.environ.get("WINDOW_SECONDS", 40))


def load_every_cpu(host: daemons.Machine, program: Command) -> None:
    for _ in range(CPUS):
        host.spawn("sh", "-c", 'while :; do "$@"; done >/dev/null', "sh", *program)


def seconds_used(pids: list[int]) -> list[float]:
    (bpf_ns,) = footprint.descriptor_figures(pids[0], "run_time_ns")
    return [footprint.cpu_seconds(pids), bpf_ns / 1e9]


def watch(host: daemons.Machine) -> tuple[float, float, float, int]:
    """The programs' and BPF's percent of one CPU, the most megabytes, and the commits."""
    time.sleep(WARM_UP_SECONDS)
    pids = footprint.daemon_processes(host)
    before, began = seconds_used(pids), time.monotonic()
    sizes, versions = [], set()
    with contextlib.closing(sqlite3.connect(f"file:{host.db}?mode=ro", uri=True)) as store:
        while time.monotonic() < began + SECONDS:
            versions.add(store.execute("PRAGMA data_version").fetchone())
            if len(sizes) * 5 < time.monotonic() - began:
                sizes.append(footprint.memory_bytes(pids))
            time.sleep(0.25)
    programs, bpf = (100 * (now - then) / (time.monotonic() - began)
                     for now, then in zip(seconds_used(pids), before))
    return programs, bpf, max(sizes) / 1e6, len(versions) - 1


def busy(name: str) -> None:
    with daemons.machine() as host, bpf_statistics():
        host.start()
        load_every_cpu(host, PROGRAMS[name])
        programs, bpf, megabytes, _ = watch(host)
    print(f"{name:10}{(programs + bpf) / CPUS:6.2f}% of all CPUs, {bpf / CPUS:.2f} of it in BPF;"
          f" {megabytes:.0f} MB", flush=True)


def idle() -> None:
    """After some work, so that the daemon has read libc and its own code, as it does once."""
    with daemons.machine() as host:
        host.start()
        host.run(*PROGRAMS["storm"])
        programs, _, megabytes, commits = watch(host)
    print(f"{'idle':10}{programs:6.3f}% of one CPU; {megabytes:.0f} MB; {commits} commits")


def fast(seconds: int) -> None:
    with daemons.machine() as host:
        host.start()
        load_every_cpu(host, PROGRAMS["g++"])
        host.profctl("record", "--all", "--freq", 20000, "--duration", f"{seconds}s",
                     stdin=subprocess.DEVNULL)
        ((samples, lost, truncated),) = daemons.query(
            host.db, "SELECT samples, lost, truncated FROM recordings WHERE kind = 'record'")
    print(f"\n20 kHz for {seconds} s, g++ on every CPU: {samples:,} samples, {lost} lost,"
          f" {truncated} truncated")


if __name__ == "__main__":
    print(f"\nAlways-on at 99 Hz on {CPUS} CPUs, for {SECONDS} s after {WARM_UP_SECONDS} s")
    idle()
    for program in PROGRAMS:
        busy(program)
    fast(60)
