"""CPUs that come and go, and the kernel's settings."""
import pytest

import harness
from guest import CONFIG, assert_seconds
from machine import wait_for

MAX_RATE = "kernel.perf_event_max_sample_rate"


def set_online(guest, cpu, *states):
    guest.run("; ".join(f"echo {state} >/sys/devices/system/cpu/cpu{cpu}/online"
                        for state in states))


def assert_is_sampled(guest, *cpus):
    """Only the side band of its own CPU tells the daemon what a new process has mapped."""
    command = "sh -c 'while consume 0.1; do sleep 0.4; done'"
    units = [guest.start_unit(command, f"-p CPUAffinity={cpu}") for cpu in cpus]
    for cpu, unit in zip(cpus, units):
        wait_for(lambda: {"consume", "main"} <= guest.functions_of(unit), f"samples of CPU {cpu}")
    guest.run("systemctl stop 'work-*'")


def test_every_online_cpu_is_sampled_as_they_come_and_go(guest):
    set_online(guest, 2, 1)
    set_online(guest, 3, 1)
    assert guest.output("cat /sys/devices/system/cpu/online") == "0,2-3"
    guest.restart()
    assert_is_sampled(guest, 0, 2, 3)

    set_online(guest, 1, 1)
    set_online(guest, 2, 0, 1)
    set_online(guest, 3, 0)
    assert_is_sampled(guest, 1, 2)
    assert guest.property("NRestarts") == "0"


def test_a_rate_above_the_kernels_limit_is_refused(guest):
    guest.run(f"sysctl {MAX_RATE}=500")
    assert MAX_RATE in guest.run("profctl record --freq 501 -- true", status=1).stderr
    guest.put(CONFIG, b"[profd]\nfreq = 501\n")
    guest.run("systemctl reload profd", status=1)
    guest.await_message(MAX_RATE)


@pytest.mark.parametrize("user", [None, "member"], ids=["cgroup's timers", "thread's timer"])
def test_totals_stay_right_when_the_kernel_lowers_its_limit(guest, user):
    guest.start_unit("consume")
    guest.run("rm -f /run/started /run/lowered; mkfifo -m 666 /run/started /run/lowered")
    guest.start_unit(f"sh -c 'cat /run/started; sysctl -q {MAX_RATE}=500; : >/run/lowered'")
    result = guest.run("profctl record --freq 2000 -- "
                       "sh -c ': >/run/started; cat /run/lowered; exec consume 3'", user=user)
    assert MAX_RATE in result.stderr
    recording = guest.newest_recording()
    seconds = harness.printed_truth(result.stdout)["cpu_seconds"]
    assert recording["samples"] < 1000 * seconds
    assert_seconds(recording["cpu_ns"] / 1e9, seconds, recording["samples"])


def test_hidden_kernel_addresses_cost_only_the_kernels_names(guest):
    guest.run("sysctl kernel.kptr_restrict=2")
    guest.restart()
    assert any("kptr_restrict" in problem for problem in guest.json("status")["problems"])
    guest.run("profctl record -- sh -c 'consume 0.3; dd if=/dev/zero of=/dev/null bs=1M count=100'")
    rows = guest.json(f"report --recording {guest.newest_recording()['id']}")["rows"]
    assert {row["function"] for row in rows if row["module"] == "[kernel]"} == {None}
    assert "consume" in {row["function"] for row in rows}
    guest.run("systemctl stop profd")


def test_root_records_without_the_service(guest):
    guest.run("systemctl stop profd")
    output = guest.output("profctl record --db /root/private.db -- consume 1")
    report = guest.json("report --db /root/private.db")
    assert report["rows"][0]["function"] == "consume"
    assert_seconds(report["weight_ns"] / 1e9, harness.printed_truth(output)["cpu_seconds"],
                   report["samples"])
