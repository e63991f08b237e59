"""How `record` treats its command, its caller and bad input."""
import os
import shutil
import signal
import sqlite3
import subprocess

import pytest

from harness import AS_NOBODY, BUILD, PROFCTL, build, profctl, query, record, refusal, run, value
from recorded import ready, recording, stored_samples, time_error, wait_until


@pytest.fixture
def installed(public_path):
    """profctl where any user can run it."""
    for name in ("profctl", "profd", "profd-symbolizer"):
        shutil.copy(BUILD / name, public_path)
    return public_path / "profctl"


def test_the_command_keeps_its_input_environment_and_status(db):
    probe = "cat; echo $WORD; ls /proc/$$/fd; grep ^Sig[BI] /proc/self/status; exit 7"
    options = {"input": "in\n", "env": {**os.environ, "WORD": "kept"}, "status": 7}
    unprofiled = run("sh", "-c", probe, **options).stdout
    assert record(db, "sh", "-c", probe, **options).stdout == unprofiled


def test_a_command_that_is_killed_gives_the_shells_status(db):
    record(db, "sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)


def test_the_commands_own_options_are_left_alone(db):
    assert record(db, "echo", "--freq", "--", "-x").stdout == "--freq -- -x\n"


def test_root_can_run_the_command_as_another_user(db):
    assert profctl("record", "--db", db, "--user", "nobody", "--", "id", "-u").stdout == "65534\n"


def test_a_store_made_under_sudo_belongs_to_the_caller(public_path):
    os.chown(public_path, 65534, 65534)
    environment = {**os.environ, "SUDO_UID": "65534", "SUDO_GID": "65534",
                   "XDG_CACHE_HOME": str(public_path / "cache")}
    profctl("record", "--", build("burn.c"), 0.1, cwd=public_path, env=environment)
    files = list(public_path.rglob("*"))
    assert public_path / "profd.db" in files
    assert {path.stat().st_uid for path in files} == {65534}


def test_an_idle_child_is_left_running_in_the_callers_cgroup(db):
    result = record(db, "sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!")
    child = int(result.stdout)
    try:
        assert f"--pid {child}" in result.stderr
        with open(f"/proc/{child}/cgroup") as theirs, open("/proc/self/cgroup") as ours:
            assert theirs.read() == ours.read()
    finally:
        os.kill(child, signal.SIGKILL)


def test_a_command_outlasts_the_duration_and_keeps_its_status(db):
    profctl("record", "--db", db, "--duration", "0.3s", "--", "sh", "-c",
            f"{build('burn.c')} 1.5; exit 3", status=3)
    assert 0 < value(db, "SELECT cpu_ns FROM recordings") < 1.4e9


@pytest.mark.parametrize("ending", ["ctrl-c", "terminate", "target dies"])
def test_what_was_sampled_is_kept(db, ending):
    with ready(build("burn.c"), 600) as target, recording(db, "--pid", target.pid) as recorder:
        before = wait_until(lambda: stored_samples(db))
        if ending == "target dies":
            target.kill()
        else:
            recorder.send_signal(signal.SIGINT if ending == "ctrl-c" else signal.SIGTERM)
        assert "burn.c" in recorder.communicate()[1] and recorder.returncode == 0
        assert ending == "target dies" or target.poll() is None
    assert query(db, "SELECT status, samples >= ? FROM recordings", before) == [("finished", 1)]


def test_the_daemons_death_does_not_harm_the_command(db):
    script = f"{build('burn.c')} 0.2; read go; echo unharmed"
    with recording(db, "--", "sh", "-c", script, stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: stored_samples(db))
        os.kill(int(run("pgrep", "-P", recorder.pid, "-x", "profd").stdout), signal.SIGKILL)
        assert "profd ended unexpectedly" in recorder.stderr.readline()
        assert recorder.communicate("\n")[0] == "ready\nunharmed\n" and recorder.returncode == 1
    assert "interrupted" in profctl("report", "--db", db).stdout


def test_profctls_death_ends_the_recording_and_keeps_it(db):
    with ready(build("burn.c"), 600) as target, recording(db, "--pid", target.pid) as recorder:
        wait_until(lambda: stored_samples(db))
        recorder.kill()
        wait_until(lambda: value(db, "SELECT status FROM recordings") == "finished")
        assert target.poll() is None


def test_the_store_is_one_whole_file_when_record_returns(db, tmp_path):
    run("sh", "-c", f"{PROFCTL} record --db {db} -- {build('burn.c')} 0.2 >/dev/null 2>&1; "
                    f"cp {db} copy.db")
    assert query(tmp_path / "copy.db", "SELECT status FROM recordings") == [("finished",)]


def test_two_recorders_share_a_store(db):
    with recording(db, "--", build("burn_and_tell.c"), 0.5) as first, \
            recording(db, "--freq", 3000, "--", build("burn_and_tell.c"), 1) as second:
        assert (first.wait(), second.wait()) == (0, 0)
        times = query(db, "SELECT cpu_ns / 1e9 FROM recordings ORDER BY frequency")
        for (seconds,), recorder in zip(times, (first, second), strict=True):
            assert time_error(seconds, recorder.stdout.read()) <= 0.05


@pytest.mark.parametrize("arguments, status, words", [
    (["--pid", "4194303"], 1, ["no process 4194303", "pgrep"]),
    (["--pid", "12x"], 2, ["'12x' is not a pid"]),
    (["--pid", "4194303", "--pid", "4194302"], 2, ["given twice", "PID[,PID]"]),
    (["--freq", "0", "--", "touch", "ran"], 2, ["frequency of 0", "--freq 1"]),
    (["--freq", "-5", "--", "touch", "ran"], 2, ["not a frequency"]),
    (["--freq", "9000000", "--", "touch", "ran"], 1, ["perf_event_max_sample_rate", "lower"]),
    (["--duration", "soon", "--", "touch", "ran"], 2, ["not a duration", "30s"]),
    (["--name", "42", "--", "touch", "ran"], 2, ["taken for an id"]),
    (["--user", "no-such-user", "--", "touch", "ran"], 1, ["no user no-such-user"]),
    (["--unit", "no-such-unit"], 1, ["no unit named no-such-unit"]),
    (["--cgroup", "/no/such"], 1, ["no cgroup"]),
    (["--", "no-such-command"], 1, ["no command no-such-command"]),
    (["--pid", "4194303", "--", "touch", "ran"], 2, ["one target"]),
    ([], 2, ["one target"]),
], ids=lambda part: " ".join(part) if isinstance(part, list) else "")
def test_a_wrong_call_runs_nothing_and_leaves_nothing(db, tmp_path, arguments, status, words):
    line = refusal("record", "--db", db, *arguments, status=status)
    assert all(word in line for word in words), line
    assert not list(tmp_path.iterdir())


def test_a_command_that_cannot_be_executed_leaves_no_recording(db, tmp_path):
    (tmp_path / "script").write_text("#!/no/such/interpreter\n")
    (tmp_path / "script").chmod(0o755)
    assert "cannot run ./script" in refusal("record", "--db", db, "--", "./script")
    assert not query(db, "SELECT * FROM recordings")


def test_without_privilege_the_remedy_is_sudo(installed, public_path):
    os.chmod(public_path, 0o777)
    (line,) = run(*AS_NOBODY, installed, "record", "--", "touch", "ran", status=1, cwd=public_path,
                  env={"PATH": "/usr/bin", "PROFD_SOCKET": "none"}).stderr.splitlines()
    assert "needs root" in line and "sudo" in line
    assert not (public_path / "ran").exists() and not (public_path / "profd.db").exists()


def test_a_kernel_without_btf_is_named(db):
    script = f"mount -t tmpfs none /sys/kernel/btf && exec {PROFCTL} record --db {db} -- true"
    (line,) = run("unshare", "-m", "sh", "-c", script, status=1).stderr.splitlines()
    assert "no BTF" in line and "CONFIG_DEBUG_INFO_BTF" in line


def make_newer(db):
    record(db, "true")
    with sqlite3.connect(db) as connection:
        connection.execute("PRAGMA user_version = 999")
    connection.close()


@pytest.mark.parametrize("make, words", [
    (make_newer, "newer"),
    (lambda db: db.write_text("my notes\n" * 100), "not a database"),
], ids=["newer", "text"])
def test_a_file_that_is_not_this_releases_store_is_left_alone(db, tmp_path, make, words):
    make(db)
    before = db.read_bytes()
    assert words in refusal("record", "--db", db, "--", "touch", "ran")
    assert db.read_bytes() == before and not (tmp_path / "ran").exists()


def test_a_read_only_store_is_named(db, tmp_path):
    record(db, "true")
    script = (f"mount --bind -o ro {tmp_path} {tmp_path} && "
              f"exec {PROFCTL} record --db {db} -- echo ran")
    result = run("unshare", "-m", "sh", "-c", script, status=1)
    (line,) = result.stderr.splitlines()
    assert "read-only" in line and not result.stdout


def test_a_binary_without_lines_is_told_to_be_rebuilt(db):
    assert "-g" in record(db, build("burn.c", "-g0"), 0.3).stderr
    assert value(db, "SELECT self_samples FROM function_profile WHERE function = 'hot'") > 1000
