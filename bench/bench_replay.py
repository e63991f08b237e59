"""How many cores one daemon serves at 99 Hz: g++ on this machine's CPUs, replayed as more.

See replay.c. The capture's rate is so high that 512 cores need hardly a sample twice.
"""
import os
import select
import shutil
import time

import daemons
import footprint
from measure import BUILD, PROGRAMS

CPUS = len(os.sched_getaffinity(0))
CAPTURE_SECONDS = 15


def replay(cores: int) -> None:
    with daemons.machine() as host:
        shutil.copy(BUILD / "bench/replay", host.folder / "profd")
        host.profd[:0] = ["env", f"REPLAY_COPIES={cores // CPUS}"]
        host.start("--freq", min(512 * 99 // CPUS, 25000))
        host.run("sh", "-c", f"""for cpu in $(seq {CPUS}); do
            timeout {CAPTURE_SECONDS} sh -c 'while :; do "$@"; done' sh "$@" & done; wait""",
                 "sh", *PROGRAMS["g++"])
        daemon, *workers = footprint.daemon_processes(host)
        before = host.status()["daemon"]
        cpu_before = [footprint.cpu_seconds(pids) for pids in ([daemon], workers)]
        began, heap = time.monotonic(), []
        host.signal("USR1")
        while not select.select([host.daemon.stdout], [], [], 0.1)[0]:
            heap.append(footprint.heap_bytes(daemon) / 1e6)
        seconds = time.monotonic() - began
        host.await_flush()
        own, theirs = (footprint.cpu_seconds(pids) - then
                       for pids, then in zip(([daemon], workers), cpu_before))
        after = host.status()["daemon"]
        host.signal("TERM")
        log = host.daemon.stderr.read()
    taken, lost = (after[key] - before[key] for key in ("samples", "lost"))
    print(f"{cores:6}{taken / seconds:10,.0f}{lost:11,}{own / taken * 1e6:11.1f}"
          f"{theirs / taken * 1e6:10.1f}{taken / own / 99:8,.0f}{max(heap):9.0f}", flush=True)
    print("".join(f"{'':8}{line}\n" for line in log.splitlines()[-2:]), end="")


if __name__ == "__main__":
    print(f"\nReplayed at 99 Hz{'µs a sample':>31}")
    print(f"{'cores':>6}{'taken/s':>10}{'lost':>11}{'daemon':>11}{'workers':>10}{'serves':>8}"
          f"{'heap MB':>9}")
    replay(512)
    replay(8192)
