"""The HTML report of a g++ compile at 10 kHz, and each reading verb's time beside `report`'s."""
import json
import statistics
import subprocess
import time
from pathlib import Path

import browser
from measure import PROFCTL, PROGRAMS, ROUNDS, scratch_folder, spread

FORMATS = ["html", "svg", "folded", "pprof", "callgrind", "gprof"]


def profctl(verb: str, *arguments: str | Path) -> bytes:
    return subprocess.run([PROFCTL, verb, "--db", "profd.db", *arguments], check=True,
                          capture_output=True).stdout


def seconds(call: list[str]) -> float:
    began = time.monotonic()
    profctl(*call)
    return time.monotonic() - began


def measure_page(page: Path) -> None:
    """Each round has a new browser, so that nothing is cached."""
    profctl("export", "--format", "html", "-o", page)
    times = []
    for _ in range(ROUNDS):
        with browser.chromium() as driver:
            times.append(browser.open_report(driver, page))
    print(f"HTML report: {page.stat().st_size / 1e6:.2f} MB, drawn in {spread(times, 2)} s")


def measure_verbs(function: str) -> None:
    calls = [["report"], ["report", "--by", "line"], ["annotate", function], ["callers", function],
             ["tree"], ["graph"], ["explain"], ["diff", "1", "2"],
             ["diff", "--by", "line", "1", "2"],
             *(["export", "--format", name] for name in FORMATS)]
    times = list(zip(*([seconds(call) for call in calls] for _ in range(ROUNDS))))
    print(f"{'':30}{'ms':>24}{'times report':>16}")
    for call, own in zip(calls, times):
        label = " ".join(word for word in call if word != function)
        print(f"{label:30}{spread((1000 * each for each in own), 0):>24}"
              f"{statistics.median(own) / statistics.median(times[0]):16.1f}")


def main() -> None:
    with scratch_folder() as folder:
        for _ in range(2):
            profctl("record", "--freq", "10000", "--", *PROGRAMS["g++"])
        report = json.loads(profctl("report", "--json"))
        print(f"\ng++ at 10 kHz: {report['samples']:,} samples, {len(report['rows']):,} functions, "
              f"{ROUNDS} rounds. diff reads two such recordings.")
        measure_page(folder / "report.html")
        measure_verbs("malloc")


if __name__ == "__main__":
    main()
