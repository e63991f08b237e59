"""How fast a store is written and read, on made-up hosts (tests/tools/made_up_host.h)."""
import contextlib
import sqlite3
import statistics
import subprocess
import time

from measure import BUILD, PROFCTL, ROUNDS, scratch_folder, spread

DAY = 24 * 3600
VERBS = {"report": ["report"], "annotate": ["annotate", "part_1.cc"]}
VIEWS = {
    "function_profile": "SELECT * FROM function_profile WHERE recording_id = {}",
    "samples": "SELECT comm, sum(weight_ns) FROM samples WHERE recording_id = {} GROUP BY 1",
}


def load(store: str, kind: str, shape: str, rate: int, seconds: int) -> float:
    """Gives microseconds of CPU a sample, which include making it up."""
    output = subprocess.check_output(
        [BUILD / "bench/store_load", store, kind, shape, str(rate), str(seconds)])
    return 1e6 * float(output) / (rate * seconds)


def verb_seconds(store: str, verb: list[str]) -> float:
    began = time.monotonic()
    subprocess.run([PROFCTL, *verb, "--db", store, "--recording", "1"], check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.monotonic() - began


def query_seconds(store: str, query: str) -> float:
    with contextlib.closing(sqlite3.connect(f"file:{store}?mode=ro", uri=True)) as database:
        began = time.monotonic()
        database.execute(query).fetchall()
        return time.monotonic() - began


def row(label: str, figure: str) -> None:
    print(f"{label:62}{figure}", flush=True)


def writing() -> None:
    for kind, shape in ("continuous", "build"), ("continuous", "server"), ("record", "build"):
        costs = [load(f"{kind}-{shape}-{run}.db", kind, shape, 512 * 99, 10)
                 for run in range(ROUNDS)]
        row(f"Writing {kind}, {shape} host, 50,688 a second, µs a sample", spread(costs, 1))
    costs = [load(f"new-{run}.db", "record", "server", 1, 1) / 1000 for run in range(ROUNDS)]
    row("A new store with one sample, ms of CPU", spread(costs, 0))


def reading(label: str, store: str, tenth: str) -> None:
    for name, verb in VERBS.items():
        whole, part = zip(*((verb_seconds(store, verb), verb_seconds(tenth, verb))
                            for _ in range(ROUNDS)))
        times = statistics.median(whole) / statistics.median(part)
        row(f"{name} on {label}, s", f"{spread(whole, 2)}, {times:.1f} times a tenth of it")


def views(crowded: str) -> None:
    """`crowded` has one recording, which is large."""
    for store in "alone.db", crowded:
        load(store, "record", "server", 10000, 3)
    for name, query in VIEWS.items():
        alone, beside = zip(*((query_seconds("alone.db", query.format(1)),
                               query_seconds(crowded, query.format(2))) for _ in range(ROUNDS)))
        row(f"{name} of 30,000 samples, s", spread(alone, 3))
        row("    beside 10 million others, s", spread(beside, 3))


def main() -> None:
    print(f"\nThe store, {ROUNDS} rounds")
    writing()
    load("long.db", "record", "server", 100000, 100)
    load("short.db", "record", "server", 100000, 10)
    reading("10 million samples", "long.db", "short.db")
    load("day.db", "continuous", "server", 2 * 99, DAY)
    load("hours.db", "continuous", "server", 2 * 99, DAY // 10)
    reading("a day of two busy cores", "day.db", "hours.db")
    views("long.db")


if __name__ == "__main__":
    with scratch_folder():
        main()
