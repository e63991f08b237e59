"""Thirty minutes, 100,000 short processes and 2,000 binaries. Fails if the daemon grows."""
import time

import daemons
import footprint
from soak import soak, typical

BINARIES = 2000
A_MINUTE = BINARIES // 30
FIRST_BINARIES = BINARIES // 6
# A missed exit is noticed within a minute, and that process's files are closed 20 s after.
REST_SECONDS = 90


def stretch(host: daemons.Machine, minutes: int, binaries: int, first: int) -> tuple[float, int]:
    """The memory in its last minute, and the descriptors after a rest.

    Until then the daemon holds the files of the last few seconds, whose number swings.
    """
    busy = typical(soak(host, minutes * 60, binaries, first)[-A_MINUTE:])
    time.sleep(REST_SECONDS)
    descriptors = footprint.descriptors(footprint.daemon_processes(host))
    print(f"After {first + binaries:5,} binaries: {busy.memory_bytes / 1e6:.1f} MB and "
          f"{busy.descriptors:.0f} descriptors at work, {descriptors} at rest", flush=True)
    return busy.memory_bytes, descriptors


def main() -> int:
    with daemons.machine() as host:
        host.start()
        early_bytes, early_descriptors = stretch(host, 5, FIRST_BINARIES, 0)
        late_bytes, late_descriptors = stretch(host, 25, BINARIES - FIRST_BINARIES, FIRST_BINARIES)
    return late_bytes > 1.03 * early_bytes or late_descriptors > early_descriptors


if __name__ == "__main__":
    raise SystemExit(main())
