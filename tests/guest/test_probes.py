"""Probes under the shipped unit, on stock kernels."""
import pytest

import harness
from machine import wait_for

TRACEFS = "/sys/kernel/tracing"
MOUNT = "sys-kernel-tracing.mount"


@pytest.fixture(autouse=True)
def workloads(guest):
    for source in ("called.c", "directory_lock.cpp"):
        program = harness.build(source)
        guest.put(f"/usr/local/bin/{program.name}", program.read_bytes(), mode="755")


def counted(guest, shape, calls=50, **options):
    """The hits, the calls, and whether record warned that it may have missed some."""
    result = guest.run(f"profctl record --count tick --probe it=tick -- {shape} {calls}", **options)
    hits = guest.value("SELECT max(hits) FROM probes WHERE recording_id = "
                       "(SELECT max(recording_id) FROM probes)")
    return hits, harness.printed_truth(result.stdout)["calls"], "may be low" in result.stderr


def test_counts_are_exact(guest):
    for shape in ("threads", "programs", "leaderless"):
        hits, calls, warned = counted(guest, f"called {shape}")
        assert (hits, warned) == (calls, False), shape
    assert guest.json("status")["problems"] == []


def test_grandchildren_are_counted_or_the_loss_is_told(guest):
    hits, calls, warned = counted(guest, "called grandchildren")
    if guest.output("uname -r").startswith("6.1."):
        assert hits == calls or (warned and hits < calls)
    else:
        assert (hits, warned) == (calls, False)


def test_a_member_times_a_span(guest):
    guest.run("profctl record --off-cpu --count list_directory --span "
              "lock=directory_lock.cpp:14,directory_lock.cpp:20 -- directory_lock", user="member")
    newest = f"recording_id = {guest.newest_recording()['id']}"
    assert guest.value(f"SELECT count(*) FROM spans WHERE {newest}") == 400
    assert guest.value(f"SELECT hits FROM probes WHERE kind = 'count' AND {newest}") == 400


def test_a_member_s_marks_have_their_values(guest):
    program = harness.build("marked.c", f"-I{harness.ROOT}/include")
    guest.run("cat >marked; chmod +x marked", user="member", stdin=program.read_bytes())
    truth = harness.printed_truth(guest.output("profctl record -- ./marked", user="member"))
    (event,) = guest.json("events kinds", user="member")["events"]
    assert event["values"] == {"huge": str(2**64 - 2), "constant": -7, "real": 0.25, "flag": 5,
                               "wide": 2**40, "pointer": truth["pointer"]}


def test_a_killed_service_leaves_no_breakpoint_and_its_successor_no_definition(guest):
    unit = guest.start_unit("sh -c 'sleep 1000 | called server 1'", "-p Type=exec")
    pid = wait_for(lambda: guest.run("pgrep -x called", status=None).stdout.strip(), "the server")
    guest.run(f"echo 'p:others/kept /usr/bin/true:0' >>{TRACEFS}/uprobe_events")
    guest.start_unit(f"profctl record --unit {unit} --count tick")

    def is_probed():
        """A page with a breakpoint is the process's own copy."""
        return guest.output(f"grep -A30 'r-xp.*/called$' /proc/{pid}/smaps | "
                            "awk '/^Anonymous:/ {print $2; exit}'") != "0"

    wait_for(is_probed, "the breakpoint")
    daemon = guest.property("MainPID")
    guest.run(f"kill -KILL {daemon}")
    wait_for(lambda: not is_probed(), "the breakpoint to go")
    wait_for(lambda: guest.property("SubState") == "running" and
             guest.property("MainPID") not in (daemon, "0"), "a new daemon")
    assert guest.output(f"cut -d' ' -f1 {TRACEFS}/uprobe_events") == "p:others/kept"
    guest.run(f"echo '-:others/kept' >>{TRACEFS}/uprobe_events")


def test_without_tracefs_status_names_the_drop_in_which_suffices(guest):
    guest.run(f"systemctl mask --runtime {MOUNT}; umount {TRACEFS}")
    try:
        guest.restart()
        (problem,) = guest.json("status")["problems"]
        refused = guest.run("profctl record --count tick -- called threads 1", status=1)
        assert "sys-admin.conf" in problem and problem in refused.stderr and refused.stdout == ""

        guest.restart_with(guest.output("cat /usr/share/doc/profd/examples/sys-admin.conf"))
        assert guest.json("status")["problems"] == []
        assert counted(guest, "called threads") == (200, 200, False)
    finally:
        guest.run(f"systemctl unmask --runtime {MOUNT}; systemctl start {MOUNT}")
        guest.restart()
