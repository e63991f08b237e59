"""Probes in a flood, in Go, in a member's hands, and after a daemon's death."""
import json
import os
import shutil
import signal
import subprocess

import stepping
from harness import ROOT, build, profctl, query, run, value
from probed import ask_for_round, await_start, hits, record_probes
from recorded import ready, recording

EVENTS_A_SECOND = 100000


def test_a_flood_is_counted_and_spares_the_rare_probe(db):
    floods = " ".join(f"--probe flood{i}=framed" for i in range(8))
    truth = record_probes(db, f"{floods} --span call=framed --probe rare=rare",
                          build("called.c"), "flood", 200000)
    assert hits(db)["flood0"] == truth["calls"] and hits(db)["call"] == 2 * truth["calls"]
    stored, every = query(db, "SELECT sum(stored), sum(hits) FROM probes")[0]
    seconds = value(db, "SELECT (end_ns - start_ns) / 1e9 FROM recordings")
    assert EVENTS_A_SECOND / 2 < stored < min(every, 1.02 * EVENTS_A_SECOND * (seconds + 2))
    assert value(db, "SELECT count(*) FROM events WHERE name = 'rare'") == 20

    # A span across a gap would hold a rare event, or begin in an earlier second of the allowance.
    rare = [time for time, in query(db, "SELECT time_ns FROM events WHERE name = 'rare'")]
    spans = query(db, "SELECT start_ns, end_ns FROM spans")
    assert len(spans) > 1000
    assert not [span for span in spans if any(span[0] < time < span[1] for time in rare)]


def test_go_is_unharmed_by_a_span_on_a_function_whose_stack_moves(db):
    truth = record_probes(db, "--count main.descend --span down=main.descend",
                          stepping.build_go("go_growing.go"))
    assert truth == {"calls": 1000}
    assert hits(db)["main.descend"] == 1000


def test_a_member_reads_no_value_from_a_program_that_they_may_not_inspect(host):
    host.start("--freq", 0)
    program = shutil.copy(build("marked.c", f"-I{ROOT}/include"), host.folder / "marked")
    shutil.chown(program, 65534)
    # The shell's exec of a file that it cannot read leaves the process not dumpable.
    for command, step in [("exec ./marked", 1), ("chmod 100 marked; exec ./marked", None)]:
        host.profctl("record", "--probe", "it=usdt:profd_phase:second@./marked", "--",
                     "sh", "-c", command, user=host.member())
        events = json.loads(profctl("events", "--db", host.db, "--json", "it").stdout)["events"]
        assert [list(event["values"].values()) for event in events] == [[step]]


def test_only_a_dead_daemon_s_definitions_are_removed(host, tmp_path):
    def definitions(daemon):
        """Each ends in a number, and its daemon locks that byte."""
        locks = run("sh", "-c", f"cat /proc/{daemon}/fdinfo/* || true").stdout.splitlines()
        return {f"p{line.split()[-1]}" for line in locks if "OFDLCK" in line} & defined()

    def defined():
        return set(run("unshare", "--mount", "sh", "-c", "mount -t tracefs none /sys/kernel/tracing"
                       " && ls /sys/kernel/tracing/events/profd || true").stdout.split())

    def daemon_of(record, db):
        await_start(db, "it")
        return int(run("pgrep", "-xP", record.pid, "profd").stdout)

    one, other = tmp_path / "one.db", tmp_path / "other.db"
    with ready(build("called.c"), "server", 100, stdin=subprocess.PIPE) as target:
        options = ("--pid", target.pid, "--name", "it", "--count", "tick")
        with recording(one, *options) as killed, recording(other, *options) as spared:
            victim = daemon_of(killed, one)
            stale, live = definitions(victim), definitions(daemon_of(spared, other))
            assert stale and live
            os.kill(victim, signal.SIGKILL)
            killed.wait()
            host.start("--freq", 0)
            assert defined() & (stale | live) == live
            calls = ask_for_round(target)
            spared.send_signal(signal.SIGINT)
            spared.wait()
    assert hits(other) == {"tick": calls} and not defined() & live
