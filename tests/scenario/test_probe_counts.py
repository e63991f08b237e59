"""Probes count every call in the target, and touch nothing else."""
import json
import os
import re
import signal
import subprocess

import pytest

from harness import PROFCTL, build, profctl, query, refusal, run, value
from probed import INT3, ask_for_round, await_start, code_byte, hits, record_probes
from recorded import ready, recording, wait_until


def server():
    return ready(build("called.c"), "server", 100, stdin=subprocess.PIPE)


def tick_is_probed(process):
    return code_byte(process.pid, build("called.c"), "tick") == INT3


def finish(record):
    record.send_signal(signal.SIGINT)
    assert record.wait() == 0, record.stderr.read()


@pytest.mark.parametrize("shape", ["threads", "grandchildren", "programs", "leaderless"])
def test_every_call_in_a_process_tree_is_counted(db, shape):
    truth = record_probes(db, "--count tick", build("called.c"), shape, 100)
    assert hits(db) == {"tick": truth["calls"]}
    (entry,) = json.loads(profctl("graph", "--db", db, "--json", "tick").stdout)["entries"]
    assert [(it["name"], it["calls"]) for it in entry["callers"]] == [("work", truth["calls"])]


def test_graph_has_the_calls_of_each_caller(db):
    record_probes(db, "--count leaf --count inlined --count recursive", build("callers.c"))
    entries = json.loads(profctl("graph", "--db", db, "--json").stdout)["entries"]
    assert {entry["name"]: {caller["name"]: caller["calls"] for caller in entry["callers"]}
            for entry in entries if entry["calls"]} == {
        "leaf": {"inlined": 314, "seldom": 7}, "inlined": {"often": 30, "seldom": 7},
        "recursive": {"main": 1, "recursive": 5}}
    assert re.search(r" 314 .* inlined", profctl("graph", "--db", db, "leaf").stdout)
    assert query(db, "SELECT function, caller, sum(calls) FROM calls GROUP BY 1, 2") == [
        ("inlined", "often", 30), ("inlined", "seldom", 7), ("leaf", "inlined", 314),
        ("leaf", "seldom", 7), ("recursive", "main", 1), ("recursive", "recursive", 5)]


def test_runs_add_up_and_the_launcher_s_own_calls_do_not_count(db):
    record_probes(db, "--repeat 3 --count tick --count execve", build("called.c"), "programs", 10)
    assert hits(db) == {"tick": 3 * 50, "execve": 3 * 5}


def test_functions_at_the_same_place_in_their_pages_are_told_apart(db):
    program = build("called.c", "-falign-functions=4096")
    record_probes(db, "--count tick --count rare --count main", program, "flood", 200)
    assert hits(db) == {"tick": 200, "rare": 20, "main": 1}


def test_two_recordings_of_a_running_process_each_count_their_time(tmp_path):
    first, second = tmp_path / "first.db", tmp_path / "second.db"
    with server() as target, server() as bystander:
        options = ("--pid", target.pid, "--name", "it", "--count", "tick")
        before = ask_for_round(target)
        with recording(first, *options) as one:
            await_start(first, "it")
            middle = ask_for_round(target)
            with recording(second, *options) as other:
                await_start(second, "it")
                both = ask_for_round(target)
                ask_for_round(bystander)
                assert tick_is_probed(target) and not tick_is_probed(bystander)
                finish(one)
                end = ask_for_round(target)
                finish(other)
        assert not tick_is_probed(target)
    assert (hits(first), hits(second)) == ({"tick": both - before}, {"tick": end - middle})


def test_a_cgroup_s_processes_are_probed(db, tmp_path):
    with ready(PROFCTL, "record", "--db", tmp_path / "outer.db", "--", "sh", "-c",
               f"sed -n 's/^0:://p' /proc/self/cgroup; exec {build('called.c')} server 100",
               stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as target:
        assert "profctl-" in target.first_line and target.stdout.readline() == "ready\n"
        with recording(db, "--cgroup", target.first_line.strip(), "--name", "it",
                       "--count", "tick") as record:
            await_start(db, "it")
            calls = ask_for_round(target)
            finish(record)
        target.stdin.close()
        target.wait()
    assert hits(db) == {"tick": calls}


def test_a_killed_daemon_leaves_no_breakpoint(db):
    with server() as target, recording(db, "--pid", target.pid, "--count", "tick") as record:
        wait_until(lambda: tick_is_probed(target))
        os.kill(int(run("pgrep", "-xP", record.pid, "profd").stdout), signal.SIGKILL)
        record.wait()
        assert not tick_is_probed(target)
        assert ask_for_round(target) == 600


def test_the_lock_s_critical_section_is_timed_and_counted(db):
    truth = record_probes(db, "--count list_directory --span "
                          "lock=directory_lock.cpp:14,directory_lock.cpp:20",
                          build("directory_lock.cpp"))
    assert hits(db)["list_directory"] == truth["calls"] == 400
    assert query(db, "SELECT count(*) FROM spans GROUP BY tid") == [(100,)] * 4
    assert value(db, "SELECT min(end_ns - start_ns) FROM spans") >= 2e6


def test_sites_on_one_instruction_act_in_their_order(db):
    record_probes(db, "--probe b=rare --probe c=rare --probe a=rare --count rare",
                  build("called.c"), "flood", 20)
    assert [name for name, in query(db, "SELECT name FROM events")] == ["b", "c", "a"] * 20
    assert hits(db) == dict.fromkeys(["a", "b", "c", "rare"], 20)


def test_sites_on_one_instruction_share_one_trap(db):
    """Without optimization, both functions begin with the same instruction."""
    record_probes(db, "--count tick --count rare --probe mark=rare", build("called.c", "-O0"),
                  "flood", 20)
    each_ns = dict(query(db, "SELECT function, sum(cost_ns / hits) FROM probes GROUP BY 1"))
    event_cost_ns = 200
    assert each_ns["rare"] == pytest.approx(each_ns["tick"] + event_cost_ns, abs=1)


def test_variants_of_a_function_that_never_ran_have_no_rows_of_their_own(db):
    record_probes(db, "--count memcpy --count wcslen", build("called.c"), "flood", 20)
    rows = json.loads(profctl("report", "--db", db, "--json").stdout)["rows"]
    counted = [row for row in rows if row["calls"] is not None]
    assert sorted(row["name"][:6] for row in counted) == ["memcpy", "wcslen"]
    assert sum(row["calls"] for row in counted) == sum(hits(db).values())


def test_exceptions_and_longjmp_pass_through_a_span_unharmed(db):
    truth = record_probes(db, "--span thrown=thrown_through --span jumped=jumped_over",
                          build("leaves_early.cpp"))
    assert truth == {"caught": 50, "landed": 50, "destroyed": 100, "returned": 100}
    # Each span starts after the one before it has ended, and so is not an abandoned start's.
    assert query(db, """SELECT name, count(*) FROM spans AS s WHERE NOT EXISTS
        (SELECT 1 FROM events WHERE time_ns > s.start_ns AND time_ns < s.end_ns)
        GROUP BY 1""") == [("jumped", 50), ("thrown", 50)]


def test_samples_in_the_kernel_s_handling_of_a_probe_have_whole_stacks(db):
    record_probes(db, "--freq 10000 --count tick --count framed", build("called.c"), "flood", 60000)
    ((samples, truncated),) = query(db, "SELECT samples, truncated FROM recordings")
    assert samples > 500 and truncated <= samples / 200
    totals = dict(query(db, "SELECT function, total_ns FROM function_profile"))
    assert totals["framed"] > 0.9 * totals["main"] and totals["tick"] > 0.3 * totals["main"]
    assert value(db, """SELECT sum(total_ns) FROM line_profile WHERE function = 'tick'
        AND line IS NOT NULL""") == totals["tick"]


def test_a_function_is_counted_past_an_instruction_that_cannot_be_probed(db):
    truth = record_probes(db, "--count locked", build("odd_instructions.c"), input="")
    assert hits(db) == {"locked": 3} and truth == {"calls": 3}


def test_probes_are_refused_for_every_process(db):
    assert "--pid" in refusal("record", "--db", db, "--all", "--count", "malloc", status=2)
