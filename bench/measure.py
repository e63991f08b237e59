"""What the benchmarks share: the programs that they run, and how CPU time is counted."""
import contextlib
import ctypes
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("BUILD", "build")
PROFCTL = BUILD / "profctl"
ROUNDS = int(os.environ.get("ROUNDS", 3))

Command = Sequence[str | Path]

# Each takes 2 to 5 s.
PROGRAMS: dict[str, Command] = {
    "SQLite": ["/usr/bin/sqlite3", ":memory:", f".read {ROOT}/bench/workload.sql"],
    "g++": ["/usr/bin/g++", "-O1", "-S", "-o", "/dev/null", ROOT / "bench/workload.cpp"],
    "storm": ["sh", "-c", "for i in $(seq 800); do ls -l /usr | sort | wc -l; done"],
}


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty current folder and home, so that neither profiler finds a cache."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.update(HOME=folder, XDG_CACHE_HOME=folder, DEBUGINFOD_URLS="")
        yield Path(folder)


@contextlib.contextmanager
def new_cgroup() -> Iterator[Path]:
    mount = subprocess.check_output(["findmnt", "-nfo", "TARGET", "-t", "cgroup2"], text=True)
    own = Path("/proc/self/cgroup").read_text().rpartition("0::")[2]
    group = Path(tempfile.mkdtemp(prefix="profd-bench-", dir=mount.strip() + own.strip()))
    try:
        yield group
    finally:
        await_empty(group)
        group.rmdir()


def await_empty(group: Path) -> None:
    while "populated 1" in (group / "cgroup.events").read_text():
        time.sleep(0.002)


def cgroup_seconds(group: Path) -> float:
    return int((group / "cpu.stat").read_text().split()[1]) / 1e6


def cpu_seconds(*command: str | Path) -> float:
    """Of a cgroup made for the command, so with its children and the interrupts that hit them."""
    with new_cgroup() as group:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                       preexec_fn=lambda: (group / "cgroup.procs").write_text("0"))
        await_empty(group)
        return cgroup_seconds(group)


@contextlib.contextmanager
def bpf_statistics() -> Iterator[None]:
    """Has the kernel time BPF programs, for as long as the descriptor is open."""
    sys_bpf, enable_stats = 321, 32
    descriptor = ctypes.CDLL(None).syscall(sys_bpf, enable_stats, bytes(4), 4)
    try:
        yield
    finally:
        os.close(descriptor)


def spread(values: Iterable[float], digits: int) -> str:
    """The median, and the range."""
    ordered = sorted(values)
    low, middle, high = (f"{value:,.{digits}f}"
                         for value in (ordered[0], statistics.median(ordered), ordered[-1]))
    return f"{middle} ({low} to {high})" if len(ordered) > 1 else middle
