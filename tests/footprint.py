"""What a daemon and its workers hold and have used, by the kernel's account."""
import contextlib
import re
import time
from pathlib import Path


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return [pid, *(each for child in children for each in descendants(child))]


def daemon_processes(host):
    """The daemon and its workers, by their pids outside the namespace."""
    return descendants(host.daemon.pid)[1:]


def descriptor_figures(pid, *names):
    """The sums of these fields over a process's descriptors. BPF's programs and maps have some."""
    sums = dict.fromkeys(names, 0)
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            info = dict(re.findall(r"(\w+):\s+(\d+)\n", path.read_text()))
            for name in names:
                sums[name] += int(info.get(name, 0))
    return list(sums.values())


def memory_bytes(pids):
    """Their share of the pages that they map, and the whole of each BPF map, mapped or not."""
    total = 0
    for pid in pids:
        regions = re.split(r"(?m)^(?=[0-9a-f]+-)", Path(f"/proc/{pid}/smaps").read_text())
        total += sum(int(re.search(r"Pss:\s+(\d+)", region)[1]) << 10
                     for region in regions if region and "bpf-map" not in region)
        total += descriptor_figures(pid, "memlock")[0]
    return total


def heap_bytes(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10


def descriptors(pids):
    return sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in pids)


def cpu_seconds(pids):
    """A process's clock is numbered as clock_getcpuclockid() does it."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)
