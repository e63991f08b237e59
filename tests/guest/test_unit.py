"""The systemd unit: its rights, its limits, reloading and the watchdog."""
import os
import re

import harness
from guest import CONFIG, assert_seconds
from machine import wait_for

CAP_SYS_ADMIN = 21


def capabilities(guest, pid, kind):
    return int(guest.output(f"sed -n 's/^{kind}:\\s*//p' /proc/{pid}/status"), 16)


def test_the_exposure_is_at_most_four(guest):
    for unit in ("profd.service", "profd-events@any.service"):
        verdict = guest.output(f"systemd-analyze security {unit}").splitlines()[-1]
        assert float(re.search(r": (\d+\.\d)", verdict)[1]) <= 4.0, verdict


def test_it_samples_a_stock_kernel_without_cap_sys_admin(guest):
    assert guest.output("sysctl -n kernel.perf_event_paranoid") == "3"
    pid = guest.property("MainPID")
    assert not capabilities(guest, pid, "CapBnd") >> CAP_SYS_ADMIN & 1
    workers = guest.output(f"pgrep -P {pid}").split()
    assert [capabilities(guest, worker, "CapPrm") for worker in workers] == [0, 0]

    guest.run("systemctl stop 'profd-events@*'; profctl record -- consume 0.5")
    assert guest.newest_recording()["samples"] > 0


def test_the_example_drop_in_adds_cap_sys_admin(guest):
    before = capabilities(guest, guest.property("MainPID"), "CapEff")
    guest.restart_with(guest.output("cat /usr/share/doc/profd/examples/sys-admin.conf"))
    assert capabilities(guest, guest.property("MainPID"), "CapEff") == before | 1 << CAP_SYS_ADMIN


def test_a_reload_applies_a_good_file_and_refuses_a_bad_one(guest):
    pid = guest.property("MainPID")
    guest.put(CONFIG, b"[profd]\nfreq = 49\nmax-size = 64M\n")
    guest.run("systemctl reload profd")
    wait_for(lambda: guest.daemon()["frequency"] == 49, "the new rate")

    guest.put(CONFIG, b"[profd]\nfreq = 29\nmax-size = plenty\n")
    guest.run("systemctl reload profd", status=1)
    guest.await_message(f"{CONFIG}:3: max-size")
    daemon = guest.daemon()
    assert (daemon["pid"], daemon["frequency"], daemon["max_size_bytes"]) == (int(pid), 49, 2**26)


def test_the_journal_gets_plain_text_and_few_repeats(guest):
    guest.restart()
    guest.put(CONFIG, b"[profd]\nfreq = \x1b[2J\xff\x07\n")
    guest.run("systemctl kill --kill-whom=main -s HUP profd")
    guest.await_message("keeping the old configuration")
    guest.run("for i in 1 2 3 4 5 6; do profctl record --all || true; done", user="member")

    messages = guest.journal()
    assert all(isinstance(message, str) and message.isprintable() for message in messages)
    assert sum("refused a request" in message for message in messages) == 3


def test_the_watchdog_spares_a_live_daemon_and_replaces_a_stuck_one(guest):
    guest.restart_with("WatchdogSec=10s\nRestartSec=0")
    pid = guest.property("MainPID")
    for _ in range(2):
        last = guest.property("WatchdogTimestampMonotonic")
        wait_for(lambda: guest.property("WatchdogTimestampMonotonic") != last, "a sign of life")
    assert guest.property("MainPID") == pid

    guest.run(f"kill -STOP {pid}")
    wait_for(lambda: guest.property("MainPID") not in (pid, "0"), "a new daemon")
    assert "Watchdog timeout" in guest.output("journalctl -u profd -n 30")
    guest.await_history()


def with_bloated_debug_information(program, size_bytes, folder):
    section, bloated = folder / "section", folder / "bloated"
    harness.run("objcopy", f"--dump-section=.debug_str={section}", program, bloated)
    os.truncate(section, size_bytes)
    harness.run("objcopy", f"--update-section=.debug_str={section}", bloated)
    harness.run("objcopy", "--compress-debug-sections=zlib", bloated)
    return bloated.read_bytes()


def test_the_memory_cap_ends_a_worker_and_not_the_daemon(guest, tmp_path):
    bloated = with_bloated_debug_information(harness.build("consume.c"), 200 << 20, tmp_path)
    guest.put("/usr/local/bin/bloated", bloated, mode="755")
    guest.restart_with("MemoryMax=200M")
    pid = guest.property("MainPID")
    guest.run("profctl record -- bloated 0.5")

    events = guest.output("cat /sys/fs/cgroup/system.slice/profd.service/memory.events")
    assert harness.printed_truth(events)["oom_kill"] > 0
    assert guest.newest_recording()["samples"] > 0
    guest.await_history()
    assert guest.property("MainPID") == pid


def test_on_a_full_disk_it_says_so_and_writes_later(guest):
    guest.run("systemctl stop profd; mount -t tmpfs -o size=8M small /var/lib/profd")
    try:
        guest.restart()
        pid = guest.property("MainPID")
        guest.run("cat /dev/zero >/var/lib/profd/filler", status=1)
        unit, truth = guest.run_unit("consume 1")
        wait_for(lambda: "no space" in " ".join(guest.json("status")["problems"]), "a complaint")
        guest.await_message("no space")

        guest.run("rm /var/lib/profd/filler")
        guest.await_message("can be written again")
        guest.await_history()
        samples, seconds = guest.history_of(unit)
        assert_seconds(seconds, truth["cpu_seconds"], samples)
        assert guest.json("status")["problems"] == []
        assert guest.value("PRAGMA integrity_check") == "ok"
        assert guest.property("MainPID") == pid
    finally:
        guest.run("systemctl stop profd; umount /var/lib/profd")
