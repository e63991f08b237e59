"""Running programs to record, and reading back their stacks."""
import collections
import contextlib
import subprocess
import time

from harness import PROFCTL, WORKLOADS, build, printed_truth, query, record

Frame = collections.namedtuple("Frame", "function module file line address")


@contextlib.contextmanager
def running(*command, **options):
    """A process that is killed afterwards if it still runs. Its output is a pipe of text."""
    options = {"stdout": subprocess.PIPE, "text": True, "errors": "replace", **options}
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def ready(*command, **options):
    """The same, once it has printed a line."""
    with running(*command, **options) as process:
        process.first_line = process.stdout.readline()
        assert process.first_line
        yield process


def recording(db, *arguments, **options):
    return running(PROFCTL, "record", "--db", db, *arguments, stderr=subprocess.PIPE, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def time_error(seconds, output):
    """The share by which sampled time lies outside burn_and_tell.c's two clocks.

    They differ by a hypervisor's pauses, of which a timer sees the short ones.
    """
    truth = printed_truth(output)
    return max(truth["cpu"] - seconds, seconds - max(truth.values()), 0) / truth["cpu"]


def stored_samples(db):
    """How many samples a store holds that may not exist yet."""
    result = subprocess.run([PROFCTL, "sql", "--db", db, "--csv",
                             "SELECT coalesce(sum(samples), 0) FROM recordings"],
                            capture_output=True, text=True)
    return int(result.stdout.split()[-1]) if result.returncode == 0 else 0


def stacks(db, where="1", *parameters):
    """Sample counts by stack, innermost frame first, for the samples that `where` picks."""
    frames = collections.defaultdict(list)
    counts = dict(query(db, f"SELECT stack_id, sum(count) FROM samples WHERE {where} GROUP BY 1",
                        *parameters))
    for stack_id, *frame in query(db, f"""
            SELECT stack_id, function, module, file, line, address FROM stack_frames
            WHERE stack_id IN (SELECT stack_id FROM samples WHERE {where})
            ORDER BY stack_id, depth""", *parameters):
        frames[stack_id].append(Frame(*frame))
    result = collections.Counter()
    for stack_id, count in counts.items():
        result[tuple(frames[stack_id])] += count
    return result


def names(stack):
    return [frame.function for frame in stack]


def through(counts, function):
    """The stacks that hold a function. There must be a good many samples of them."""
    chosen = collections.Counter({s: n for s, n in counts.items() if function in names(s)})
    assert chosen.total() >= 100, [names(s) for s, _ in counts.most_common(3)]
    return chosen


def callers(counts, function):
    """The distinct chains of names from a function outwards, as far as main."""
    chains = set()
    for stack in through(counts, function):
        chain = names(stack)
        assert chain[-1] in ("_start", "clone", "__clone", "clone3", "__clone3"), chain[-5:]
        chain = chain[chain.index(function):]
        chains.add(tuple(chain[:chain.index("main") + 1] if "main" in chain else chain))
    return chains


def complete_share(db):
    """Of the newest recording's user stacks. No sample may have been lost."""
    ((samples, truncated, lost),) = query(db, """SELECT samples - kernel_only, truncated, lost
        FROM recordings ORDER BY id DESC LIMIT 1""")
    assert lost == 0 and samples >= 1000, (lost, samples)
    return 1 - truncated / samples


def line_of(source, text):
    lines = (WORKLOADS / source).read_text().splitlines()
    (number,) = [i for i, line in enumerate(lines, 1) if text in line]
    return number


def lockstep_error(db):
    """Its truth is by the wall clock, and holds for CPU time only if nothing preempts it."""
    output = record(db, "chrt", "--fifo", 1, build("lockstep.c"), freq=1000).stdout
    truth = printed_truth(output)["short_share"]
    totals = dict(query(db, "SELECT function, total_ns FROM function_profile"))
    return abs(totals["short_phase"] / (totals["short_phase"] + totals["long_phase"]) - truth)
