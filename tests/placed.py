"""Probes all of optimized.cpp at once, which prints how often each of its parts ran."""
import re
from collections import Counter

from harness import WORKLOADS, profctl, query
from probed import hits

SOURCE = "optimized.cpp"
LINES = {word: number for number, text in enumerate((WORKLOADS / SOURCE).open(), 1)
         for word in re.findall(r"\S\s+// (\w+)$", text)}
FUNCTIONS = ["plain", "branching", "looping", "spinning", "unrolled", "cloned", "split",
             "recursive", "switched", "Square::Square", "~Square", "shapes::larger", "overloaded"]


def record_optimized(db, program, options):
    output = profctl("record", "--db", db, *options, "--", program).stdout
    return {name: int(runs) for name, runs in map(str.split, output.splitlines())}


def check_counts(db, program):
    options = [f"--count={name}" for name in FUNCTIONS]
    options += [f"--probe={word}={SOURCE}:{line}" for word, line in LINES.items()]
    truth = record_optimized(db, program, options)
    assert hits(db) == truth


def check_spans(db, program):
    """Each call gives one span, which holds every call that it makes to touch()."""
    touches = {"plain": 2, "unrolled": 1, "cloned": 1, "branching": 2 / 3, "looping": 3 / 2,
               "spinning": 3}
    names = [*touches, "recursive", "switched", "split"]
    truth = record_optimized(db, program, ["--probe=touch=touch",
                                           *(f"--span={name}={name}" for name in names)])
    spans = query(db, "SELECT name, start_ns, end_ns FROM spans")
    assert Counter(name for name, _, _ in spans) == {name: truth[name] for name in names}
    times = [time for time, in query(db, "SELECT time_ns FROM events WHERE name = 'touch'")]
    inside = Counter(name for name, start, end in spans if name in touches
                     for time in times if start <= time <= end)
    assert inside == {name: round(truth[name] * each) for name, each in touches.items()}
