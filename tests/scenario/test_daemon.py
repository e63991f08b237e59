"""The always-on profile, and recordings through the running daemon."""
import contextlib
import sqlite3
import subprocess

import pytest

import footprint
from daemons import survive_kills
from harness import AS_NOBODY, build, query, value
from recorded import line_of, time_error, wait_until
from soak import soak, typical


def test_recordings_at_several_rates_and_the_always_on_profile_each_count_once(host):
    host.start()
    target = host.spawn("sh", "-c", f"read go; exec {build('burn_and_tell.c')} 3",
                        stdin=subprocess.PIPE)
    recorders = [host.spawn("./profctl", "record", "--pid", target.inner_pid, "--freq", freq)
                 for freq in (1000, 3000, 7000)]
    wait_until(lambda: host.status()["daemon"]["running_recordings"] == 3)
    output, _ = target.communicate("\n")
    assert [recorder.wait() for recorder in recorders] == [0, 0, 0]

    rows = query(host.db, "SELECT frequency, samples, cpu_ns / 1e9, lost FROM recordings "
                          "WHERE kind = 'record'")
    assert len(rows) == 3
    for frequency, samples, seconds, lost in rows:
        assert lost == 0
        assert time_error(seconds, output) <= 0.03
        assert time_error(samples / frequency, output) <= 0.05

    # A per-CPU timer meets a task that shares its CPU by chance: four deviations of 300 samples.
    host.await_flush()
    assert host.always_on_seconds(target.inner_pid) == pytest.approx(3, rel=0.23)
    daemon = host.status()["daemon"]
    assert daemon["copied"] < daemon["samples"] / 4, "stacks are not walked in the kernel"
    report = host.profctl("report", "--since", "-5min", "--comm", "burn_and_tell", "--by", "line")
    assert f"burn_and_tell.c:{line_of('burn_and_tell.c', 'the hot line')}" in report.stdout
    assert "the hot line" in host.profctl("annotate", "--since", "-5min", "burn_and_tell.c").stdout


def test_a_restart_continues_the_history_and_a_stop_loses_nothing(host):
    pids = []
    for _ in range(2):
        host.start("--freq", 1000)
        target = host.spawn(build("burn.c"), 1)
        target.wait()
        pids.append(target.inner_pid)
        host.signal("TERM")
        assert host.daemon.wait() == 0 and not host.socket.exists()
    assert value(host.db, "SELECT count(*) FROM recordings") == 1
    assert [host.always_on_seconds(pid) for pid in pids] == pytest.approx([1, 1], rel=0.13)
    assert "not running" in host.profctl("status", status=3).stdout


def test_with_frequency_0_it_samples_only_on_request(host):
    host.start("--freq", 0)
    for _ in range(2):
        assert "burn.c" in host.profctl("record", "--", build("burn.c"), 0.2).stderr
    assert query(host.db, "SELECT DISTINCT kind FROM recordings") == [("record",)]
    wait_until(lambda: "symbolizer" not in host.run("ps", "-eo", "args").stdout)


def test_a_member_records_and_deletes_only_their_own(host):
    host.start()
    member = host.member()
    roots = host.spawn(build("burn.c"), 600)
    theirs = host.spawn(*member, build("burn.c"), 600)
    assert roots.stdout.readline() and theirs.stdout.readline()
    host.profctl("record", "--pid", theirs.inner_pid, "--duration", "0.5s", "--name", "theirs",
                 user=member)
    host.profctl("record", "--pid", roots.inner_pid, "--duration", "0.2s", "--name", "roots")
    assert "burn.c" in host.profctl("record", "--", build("burn.c"), 0.2, user=member).stderr
    assert "hot" in host.profctl("report", "--recording", "theirs", user=member).stdout

    for refused in (["record", "--pid", roots.inner_pid], ["record", "--all"],
                    ["record", "--pid", f"{theirs.inner_pid},{roots.inner_pid}"],
                    ["record", "--cgroup", "/"], ["delete", "roots"]):
        assert "sudo" in host.profctl(*refused, user=member, status=1).stderr
    host.profctl("delete", "theirs", user=member)
    host.profctl("vacuum", user=member)
    assert query(host.db, "SELECT name FROM recordings WHERE name NOT NULL") == [("roots",)]


def test_a_members_recording_does_not_follow_a_program_that_becomes_root(host):
    host.start()
    host.run("install", "-m", "4755", build("burn.c"), "privileged")
    host.profctl("record", "--name", "mine", "--", "sh", "-c",
                 f"{host.folder}/privileged 0.3; {build('burn.c')} 0.1", user=host.member())
    seconds = dict(query(host.db, """SELECT comm, sum(weight_ns) / 1e9 FROM samples WHERE
        recording_id = (SELECT id FROM recordings WHERE name = 'mine') GROUP BY comm"""))
    assert seconds["burn"] > 0.09 and seconds.get("privileged", 0) < 0.005


def test_a_stranger_can_neither_record_nor_read(host):
    host.start()
    for call in (["record", "--", "true"], ["status"], ["report"], ["list", "--db", host.db]):
        (line,) = host.profctl(*call, user=AS_NOBODY, status=1).stderr.splitlines()
        assert "group" in line


def test_a_daemon_whose_store_is_removed_says_so_and_fails(host):
    host.start()
    for path in host.db.parent.iterdir():
        path.unlink()
    assert host.daemon.wait(60) == 1 and "was removed" in host.daemon.stderr.read()


def test_a_second_daemon_is_refused(host):
    host.start()
    for other in (["--db", "other.db"], ["--socket", "other"]):
        assert "another" in host.run(*host.profd, *other, status=1).stderr
    assert host.status()["daemon"]["pid"] == host.daemon.inner_pid
    assert not (host.folder / "other.db").exists()


def test_a_reload_takes_a_good_file_and_keeps_the_old_one_for_a_bad_file(host):
    host.start()
    host.config.write_bytes(b"\xef\xbb\xbf[profd]\r\nFreq = 49\r\nmax-age = 1d\r\n")
    host.signal("HUP")
    assert "reloaded" in host.daemon.stderr.readline()
    wait_until(lambda: host.status()["daemon"]["frequency"] == 49)

    host.config.write_text("[profd]\nfreq = 10\nmax-age = long\n")
    host.signal("HUP")
    assert f"{host.config}:3: max-age" in host.daemon.stderr.readline()
    daemon = host.status()["daemon"]
    assert (daemon["frequency"], daemon["max_age_ns"]) == (49, 86400e9)


def test_kills_leave_a_whole_store(host):
    survive_kills(host, [0.05, 0.5, 2.5, 7.5])


def test_a_reader_that_stays_does_not_stall_sampling_and_the_log_shrinks_after(host):
    host.start()
    host.spawn(build("burn.c"), 600)
    with contextlib.closing(sqlite3.connect(f"file:{host.db}?mode=ro", uri=True)) as reader:
        reader.execute("BEGIN")
        seen = reader.execute("SELECT count(*) FROM recordings").fetchall()
        while not host.status()["store"]["wal_pinned"]:
            host.profctl("record", "--all", "--freq", 20000, "--duration", "2s")
        assert "reader" in host.profctl("status").stdout
        assert reader.execute("SELECT count(*) FROM recordings").fetchall() == seen
        pinned_size = host.status()["store"]["wal_size_bytes"]
    wait_until(lambda: host.status()["store"]["wal_size_bytes"] < pinned_size / 2)
    assert value(host.db, "SELECT sum(lost) FROM recordings") == 0
    assert query(host.db, "PRAGMA integrity_check") == [("ok",)]


def test_samples_that_find_the_ring_full_are_counted(host):
    host.start("--freq", 0)
    # Faults have a known number, and at this pace each one is a sample.
    script = f"read go; for i in 1 2 3; do {build('faults.c')} 15; sleep 1; done"
    target = host.spawn("sh", "-c", script, stdin=subprocess.PIPE)
    recorder = host.spawn("./profctl", "record", "--pid", target.inner_pid, "--freq", 10000,
                          "--event", "page-faults", stderr=subprocess.PIPE)
    wait_until(lambda: host.status()["daemon"]["running_recordings"])
    host.signal("STOP")
    target.communicate("\n")
    host.signal("CONT")
    recorder.wait()
    ((samples, lost),) = query(host.db, "SELECT samples, lost FROM recordings")
    assert lost > 0 and "lost" in recorder.stderr.read()
    assert 45000 <= samples + lost <= 45000 + 6 * 200  # six programs start


def test_short_processes_of_ever_new_binaries_leave_nothing_behind(host):
    host.start()
    early = typical(soak(host, seconds=16, binaries=140)[32:48])
    assert host.descriptors(f"{host.folder}/program*") > 0
    wait_until(lambda: host.descriptors(f"{host.folder}/program*") == 0)
    pids = footprint.daemon_processes(host)
    assert footprint.descriptors(pids) <= early.descriptors
    # Caches of a fixed size are still filling. A kilobyte kept of each process would be 5 MB.
    assert footprint.heap_bytes(pids[0]) < early.heap_bytes + 3e6


def test_on_a_full_disk_it_keeps_running_and_recovers(host):
    host.run("sh", "-c", f"mkdir db && mount -t tmpfs -o size=8M none {host.db.parent}")
    host.start()
    host.run("sh", "-c", f"cat /dev/zero >{host.db.parent}/filler", status=1)
    target = host.spawn(build("burn.c"), 1)
    wait_until(lambda: "no space" in " ".join(host.status()["problems"]))
    target.wait()
    host.run("rm", host.db.parent / "filler")
    wait_until(lambda: not host.status()["problems"])
    host.signal("TERM")
    assert host.daemon.wait() == 0
    seconds = host.run("sqlite3", "-readonly", host.db,
                       f"SELECT sum(weight_ns) / 1e9 FROM samples WHERE pid = {target.inner_pid}")
    assert float(seconds.stdout) == pytest.approx(1, rel=0.4)  # four deviations of 100 samples
