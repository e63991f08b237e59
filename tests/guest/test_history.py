"""The always-on profile of the service."""
import harness
from guest import assert_seconds
from machine import wait_for


def test_a_services_hot_line_is_found_three_ways(guest):
    unit, _ = guest.run_unit("hidden_copy")
    wait_for(lambda: {"restore", "costly_update"} <= guest.functions_of(unit), "its names")
    guest.await_history()
    which = f"--since -5min --unit {unit.removesuffix('.service')}"

    report = guest.json(f"report {which} --by line --sort own")
    hottest = report["rows"][0]
    assert (hottest["file"].split("/")[-1], hottest["line"]) == ("hidden_copy.c", 15)
    assert hottest["own_ns"] / report["weight_ns"] > 0.9

    listing = guest.output(f"profctl annotate hidden_copy.c {which} --source-dir /srv/src")
    (line,) = (line for line in listing.splitlines() if "target = source" in line)
    assert float(line.split("%")[0]) > 90

    assert guest.sql(
        "SELECT file, line, sum(weight_ns) FROM samples JOIN stack_frames USING (stack_id) "
        f"WHERE unit = '{unit}' AND function = 'restore' GROUP BY file, line "
        "ORDER BY 3 DESC LIMIT 1") == [(hottest["file"], 15, hottest["total_ns"])]


def test_each_unit_has_its_own_time_wherever_its_binary_lies(guest):
    # Each copy differs in size, so that none gets its names from another.
    guest.run("""
        install -d -m 700 -o stranger /home/stranger/private
        for place in /home/stranger/private/consume /tmp/consume /root/mounted; do
            (cat /usr/local/bin/consume; echo $place) >$place
            chmod 700 $place
            chown stranger $place
        done""")
    runs = [
        guest.run_unit("/home/stranger/private/consume 1", "-p User=stranger"),
        guest.run_unit("/tmp/consume 2"),
        guest.run_unit("/usr/bin/true 1", "-p BindReadOnlyPaths=/root/mounted:/usr/bin/true"),
    ]
    guest.await_history()
    for unit, truth in runs:
        report = guest.json(f"report --since -5min --unit {unit}")
        assert report["rows"][0]["function"] == "consume"
        assert_seconds(report["weight_ns"] / 1e9, truth["cpu_seconds"], report["samples"])


def test_stacks_are_walked_in_the_kernel(guest):
    unit = guest.start_unit("consume")
    wait_for(lambda: "consume" in guest.functions_of(unit), "its tables")
    before = guest.daemon()
    guest.run(f"profctl record --unit {unit} --duration 3s")
    after = guest.daemon()
    assert after["copied"] - before["copied"] < (after["samples"] - before["samples"]) / 4

    recording = guest.newest_recording()
    assert recording["samples"] > 1000
    assert recording["truncated"] == recording["lost"] == 0
    rows = guest.json(f"report --recording {recording['id']}")["rows"]
    assert {"consume", "main", "_start"} <= {row["function"] for row in rows}


def test_kernel_frames_have_names(guest):
    unit = guest.start_unit("dd if=/dev/zero of=/dev/null bs=64k")
    wait_for(lambda: {"read_zero", "do_syscall_64"} <= guest.functions_of(unit), "kernel names")


def test_record_all_sees_every_unit_and_doubles_nothing(guest):
    guest.start_unit("profctl record --all --name everything")
    wait_for(lambda: guest.daemon()["running_recordings"], "the recording")
    runs = [guest.run_unit("consume 1"), guest.run_unit("consume 2")]
    guest.run("systemctl stop 'work-*'")
    guest.await_history()
    for unit, truth in runs:
        report = guest.json(f"report --recording everything --unit {unit}")
        assert_seconds(report["weight_ns"] / 1e9, truth["cpu_seconds"], report["samples"])
        samples, seconds = guest.history_of(unit)
        assert_seconds(seconds, truth["cpu_seconds"], samples)


def test_record_unit_sees_only_that_unit(guest):
    unit, _ = guest.start_unit("consume"), guest.start_unit("consume")
    guest.run(f"profctl record --unit {unit.removesuffix('.service')} --duration 2s")
    rows = guest.json(f"report --recording {guest.newest_recording()['id']} --by unit")["rows"]
    assert [row["unit"] for row in rows] == [unit]


def test_the_history_follows_a_step_of_the_clock_both_ways(guest):
    pid = guest.property("MainPID")
    runs = []
    for step_seconds in (7200, -7200):
        guest.run(f"date -s @$(($(date +%s) + {step_seconds}))")
        guest.await_history()
        start = guest.output("date +%s")
        runs.append((*guest.run_unit("consume 1"), start, guest.output("date +%s")))
    guest.await_history()

    for unit, truth, start, end in runs:
        report = guest.json(f"report --since @{start} --until @{int(end) + 1} --unit {unit}")
        assert_seconds(report["weight_ns"] / 1e9, truth["cpu_seconds"], report["samples"])
    assert guest.value("PRAGMA integrity_check") == "ok"
    assert guest.property("MainPID") == pid


def test_a_reboot_keeps_the_history(guest):
    unit, truth = guest.run_unit("hidden_copy")
    guest.run("systemctl enable profd")
    guest.reboot()
    assert guest.property("ActiveState") == "active"
    guest.run("systemctl disable profd")

    report = guest.json(f"report --since -1h --unit {unit}")
    (costly,) = (row for row in report["rows"] if row["function"] == "costly_update")
    error = harness.sampling_error(truth["costly_share"], report["samples"])
    assert abs(costly["total_ns"] / report["weight_ns"] - truth["costly_share"]) < error
    guest.await_history()
