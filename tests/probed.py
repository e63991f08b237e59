"""Recording with probes, and reading back what they counted."""
import re
import subprocess

from harness import printed_truth, profctl, query, run
from recorded import wait_until

INT3 = b"\xcc"


def record_probes(db, options, *command, **keywords):
    """The truth that the command printed. `options` is a line of record's."""
    return printed_truth(
        profctl("record", "--db", db, *options.split(), "--", *command, **keywords).stdout)


def hits(db, recording=None):
    """By the probes' names, of the newest recording unless one is named."""
    return dict(query(db, """SELECT name, sum(hits) FROM probes WHERE recording_id =
        (SELECT max(id) FROM recordings WHERE ?1 IS NULL OR name = ?1) GROUP BY 1""", recording))


def offset_of(program, function):
    """bfd gives a PIE's code its address as its offset."""
    return int(re.search(rf"^(\w+) T {function}$", run("nm", program).stdout, re.MULTILINE)[1], 16)


def code_byte(pid, program, function):
    """The first byte of a function, as the process has it in memory."""
    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        base = next(int(line.split("-")[0], 16) for line in maps if str(program) in line)
        memory.seek(base + offset_of(program, function))
        return memory.read(1)


def await_start(db, name):
    """Until the recording of that name is under way. Its store may not exist yet."""
    ask = ["sqlite3", "-readonly", db, f"SELECT id FROM recordings WHERE name = '{name}'"]
    wait_until(lambda: subprocess.run(ask, capture_output=True).stdout)


def ask_for_round(server):
    """Of `called server`. Gives its calls so far."""
    print(file=server.stdin, flush=True)
    return printed_truth(server.stdout.readline())["calls"]
