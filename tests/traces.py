"""Reading Trace Event JSON back, as strictly as its viewers do."""
import collections
import json
from decimal import Decimal

from harness import profctl

Slice = collections.namedtuple("Slice", "track tid category name start_ns end_ns depth args")


def read_trace(db, *options):
    """The slices and the otherData. Each track must be named, in order of time, and balanced."""
    text = profctl("export", "--db", db, "--format", "perfetto", *options).stdout
    trace = json.loads(text, parse_float=Decimal)
    names, latest, stacks, slices = {}, {}, collections.defaultdict(list), []
    for event in trace["traceEvents"]:
        track = event["pid"], event["tid"]
        if event["ph"] == "M":
            names[event["name"], track] = event["args"]["name"]
            continue
        time_ns = int(event["ts"] * 1000)
        assert time_ns >= latest.get(track, 0)
        latest[track] = time_ns
        if event["ph"] != "E":
            stacks[track].append(event)
        if event["ph"] != "B":
            start = stacks[track].pop()
            assert start["name"] == event["name"]
            slices.append(Slice(names["thread_name", track], event["tid"] % 10_000_000,
                                start["cat"], start["name"], int(start["ts"] * 1000), time_ns,
                                len(stacks[track]), start.get("args")))
    assert not any(stacks.values())
    return slices, trace["otherData"]


def length_ns(slices, category, prefix=""):
    return sum(each.end_ns - each.start_ns for each in slices
               if each.category == category and each.name.startswith(prefix))
