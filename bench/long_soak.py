"""Thirty minutes, 100,000 short processes and 2,000 binaries. Fails if the daemon grows."""
import daemons
from soak import soak, typical

MINUTES = 30
BINARIES = 2000
A_MINUTE = BINARIES // MINUTES


def main() -> int:
    with daemons.machine() as host:
        host.start()
        footprints = soak(host, MINUTES * 60, BINARIES)
    readings = [typical(footprints[minute * BINARIES // MINUTES - A_MINUTE:][:A_MINUTE])
                for minute in range(5, MINUTES + 1, 5)]
    for each in readings:
        print(f"{each.seconds / 60:4.0f} min{each.memory_bytes / 1e6:7.1f} MB"
              f"{each.descriptors:5.0f} descriptors")
    first, last = readings[0], readings[-1]
    return last.memory_bytes > 1.03 * first.memory_bytes or last.descriptors > first.descriptors + 4


if __name__ == "__main__":
    raise SystemExit(main())
