"""`record --off-cpu` against perf on the scheduler's tracepoint, on a pipe ping-pong.

CPU time is that of a cgroup made for the run. profd's includes its CPU samples, the unwinding and
the names. perf's is for recording alone, and is given with the share of switches that it kept.
"""
import subprocess

from measure import BUILD, PROFCTL, ROUNDS, Command, cpu_seconds, scratch_folder, spread

TRIPS = 200_000
PROFD: Command = [PROFCTL, "record", "--db", "profd.db", "--off-cpu", "--"]
# perf needs tracefs, which gets a mount namespace of its own.
PERF: Command = ["unshare", "--mount", "sh", "-c",
                 'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh",
                 "perf", "record", "-e", "sched:sched_switch", "--call-graph", "dwarf", "--"]


def perf_kept_percent() -> float:
    script = subprocess.check_output(["perf", "script", "-G", "-F", "tid"],
                                     stderr=subprocess.DEVNULL)
    return 100 * script.count(b"\n") / (2 * TRIPS)


def compare(title: str, target: Command) -> None:
    rows: dict[str, list[float]] = {}
    for _ in range(ROUNDS):
        with scratch_folder():
            alone = cpu_seconds(*target)
            profd = cpu_seconds(*PROFD, *target) - alone
            perf = cpu_seconds(*PERF, *target) - alone
            for name, figure in {"Alone, s": alone, "Added by profd, s": profd,
                                 "Added by perf, s": perf, "profd / perf": profd / perf,
                                 "Switches that perf kept, %": perf_kept_percent()}.items():
                rows.setdefault(name, []).append(figure)
    print(f"\n{TRIPS:,} round trips through pipes, {title}")
    for name, figures in rows.items():
        print(f"  {name:30} {spread(figures, 2)}")


if __name__ == "__main__":
    PING_PONG: Command = [BUILD / "bench/ping_pong", str(TRIPS)]
    compare("on one CPU", ["taskset", "-c", "0", *PING_PONG])
    compare("on any CPU", PING_PONG)
