"""A sample gets the names of the very file that ran, wherever that is by now."""
import contextlib
import csv
import io
import json
import os
import shutil
import signal

import pytest

from harness import PROFCTL, build, profctl, query, record, run, sampling_error, value
from recorded import callers, line_of, names, ready, recording, stacks, stored_samples, through
from recorded import wait_until

IN_PID_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]


def burner(name, *flags):
    return build("burn.c", f"-DHOT={name}", *flags)


def assert_only(db, name, where="1"):
    """`name` is the hot function at its right line, and no other build's name shows."""
    assert callers(stacks(db, where), name) == {(name, "main")}
    assert query(db, "SELECT function, line FROM line_profile ORDER BY own_ns DESC LIMIT 1") == [
        (name, line_of("burn.c", "the hot line"))]
    assert not query(db, "SELECT 1 FROM function_profile WHERE function = 'impostor'")


def attach(db, pid):
    return profctl("record", "--db", db, "--pid", pid, "--freq", 5000, "--duration", "0.7s")


@pytest.mark.parametrize("flags", [
    ["-fuse-ld=lld"], ["-fuse-ld=mold"], ["-static"], ["-static-pie"], ["-no-pie"],
    ["-no-pie", "-fuse-ld=lld"], ["-Wl,--build-id=none"]], ids=" ".join)
def test_every_way_to_link_gives_the_same_lines(db, flags):
    record(db, burner("hot", *flags), 0.3)
    assert_only(db, "hot")


@pytest.mark.parametrize("replaced", [False, True], ids=["deleted", "replaced"])
def test_a_running_build_keeps_its_symbols(db, tmp_path, replaced):
    program = shutil.copy(burner("real"), tmp_path)
    with ready(program, 60) as target:
        os.unlink(program)
        if replaced:
            shutil.copy(burner("impostor"), program)
        attach(db, target.pid)
    assert_only(db, "real")
    assert value(db, "SELECT module FROM function_profile WHERE function = 'real'") == program


@pytest.mark.parametrize("put", ["cp", "cp -p", "cp --remove-destination"])
def test_builds_that_take_turns_at_one_path_keep_their_own_names(db, put):
    script = "".join(f"{put} {burner(name)} p; ./p 0.1; " for name in ("aaaa", "bbbb") * 3)
    record(db, "sh", "-c", script)
    pids = query(db, "SELECT pid FROM processes WHERE comm = 'p' ORDER BY start_ns")
    assert len(pids) == 6
    for (pid,), (name, other) in zip(pids, [("aaaa", "bbbb"), ("bbbb", "aaaa")] * 3):
        counts = stacks(db, "pid = ?", pid)
        assert not any(other in names(stack) for stack in counts)
        # A file that is overwritten in place may be gone before it is read. Then it has no names.
        if "remove" in put or (pid,) == pids[-1]:
            assert callers(counts, name) == {(name, "main")}


def test_a_bind_mount_shows_what_runs_and_its_debug_file(db, tmp_path):
    (tmp_path / "seen").mkdir()
    (tmp_path / "hidden").mkdir()
    shutil.copy(burner("impostor"), "seen/p")
    run("objcopy", "--only-keep-debug", burner("real"), "hidden/p.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=hidden/p.debug", burner("real"), "hidden/p")
    with ready("unshare", "-m", "sh", "-c", "mount --bind hidden seen && exec seen/p 60") as target:
        attach(db, target.pid)
    assert_only(db, "real")


def test_a_strangers_debug_file_in_a_namespace_does_not_name_roots_binary(db, tmp_path):
    (tmp_path / "bin/.debug").mkdir(parents=True)
    (tmp_path / "forged").mkdir()
    run("objcopy", "--only-keep-debug", burner("impostor"), "forged/p.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=forged/p.debug", burner("impostor"), "bin/p")
    shutil.chown("forged/p.debug", 65534)
    record(db, "unshare", "-m", "sh", "-c", "mount --bind forged bin/.debug && exec bin/p 0.5")
    assert not query(db, "SELECT 1 FROM function_profile WHERE function = 'impostor'")


@pytest.mark.parametrize("attached", [False, True], ids=["command", "pid"])
def test_a_binary_on_an_overlay_is_found(db, tmp_path, attached):
    for name in ("lower", "upper", "merged"):
        (tmp_path / name).mkdir()
    shutil.copy(burner("real"), "lower/p")
    shutil.copy(burner("impostor"), "merged/p")
    script = ("mount -t tmpfs none upper && mkdir upper/u upper/w && mount -t overlay none "
              "-o lowerdir=lower,upperdir=upper/u,workdir=upper/w merged && exec merged/p $0")
    if attached:
        with ready("unshare", "-m", "sh", "-c", script, 60) as target:
            attach(db, target.pid)
    else:
        record(db, "unshare", "-m", "sh", "-c", script, 0.5)
    assert_only(db, "real")


def test_a_static_binary_in_a_chroot_is_found(db, tmp_path):
    (tmp_path / "root/bin").mkdir(parents=True)
    shutil.copy(burner("real", "-static"), "root/bin/sh")
    record(db, "chroot", "root", "/bin/sh", 0.3)
    assert_only(db, "real")


def test_all_in_a_pid_namespace_sees_that_and_deeper_ones_only(db):
    script = f"""
        unshare --pid --fork --kill-child {burner('real')} 60 >started &
        until [ -s started ]; do sleep 0.05; done
        pgrep -x burn
        {PROFCTL} record --db {db} --all --duration 1s"""
    with ready(burner("impostor"), 60):
        pid = int(run(*IN_PID_NAMESPACE, "sh", "-c", script).stdout)
    assert pid > 1
    assert query(db, "SELECT DISTINCT pid, tid FROM samples WHERE comm = 'burn'") == [(pid, pid)]
    assert callers(stacks(db), "real") == {("real", "main")}


def test_a_pid_namespace_without_its_own_proc_is_refused(db):
    result = run("unshare", "--pid", "--fork", PROFCTL, "record", "--db", db, "--", "true",
                 status=1)
    assert "--mount-proc" in result.stderr and not os.path.exists(db)


def test_libraries_that_take_turns_at_one_address_split_evenly(db):
    libraries = [build("plugin.c", "-shared", "-fPIC", f"-DHOT={name}", f"-DROOM={room}")
                 for name, room in (("aaaa", 200), ("bbbb", 900))]
    record(db, build("plugins.c"), *libraries)
    counts = stacks(db)
    for name in ("aaaa", "bbbb"):
        assert callers(counts, name) == {(name, "run", "main")}
    first, second = (through(counts, name).total() for name in ("aaaa", "bbbb"))
    assert abs(first / (first + second) - 0.5) < sampling_error(0.5, first + second)


def assert_each_process_has_one_name(db, expected):
    processes = query(db, "SELECT process_id, pid FROM processes WHERE comm = 'burn' "
                          "ORDER BY start_ns")
    assert len(processes) == len(expected) and len({pid for _, pid in processes}) == 1
    for (process_id, _), name in zip(processes, expected):
        counts = stacks(db, "process_id = ?", process_id)
        assert callers(counts, name) == {(name, "main")}
        assert {n for stack in counts for n in names(stack)} & set(expected) == {name}


def test_an_exec_starts_a_new_process_with_new_symbols(db):
    first, second = burner("aaaa", "-no-pie"), burner("bbbb", "-no-pie")
    record(db, first, 0.1, second, 0.1, first, 0.1)
    assert_each_process_has_one_name(db, ["aaaa", "bbbb", "aaaa"])


def test_a_pid_that_is_reused_gets_new_symbols(db):
    script = "".join(f"echo 499 >/proc/sys/kernel/ns_last_pid; {burner(name, '-no-pie')} 0.1; "
                     for name in ("aaaa", "bbbb")) + "true"
    run(*IN_PID_NAMESPACE, PROFCTL, "record", "--db", db, "--freq", 10000, "--", "sh", "-c", script)
    assert_each_process_has_one_name(db, ["aaaa", "bbbb"])


@pytest.mark.parametrize("how", ["move", "fixed"])
@pytest.mark.parametrize("attached", [False, True], ids=["command", "pid"])
def test_text_that_was_copied_onto_anonymous_pages_keeps_its_names(db, how, attached):
    if attached:
        with ready(build("copied_text.c"), how, 60) as target:
            attach(db, target.pid)
    else:
        record(db, build("copied_text.c"), how, 0.3)
    assert callers(stacks(db), "hot") == {("hot", "main")}


def test_odd_paths_and_thread_names_stay_text(db, tmp_path):
    program = tmp_path / os.fsdecode(b"a 'b\";\n\x1b[2J\xff\\012")
    shutil.copy(burner("real"), program)
    environment = {**os.environ, "THREAD_NAME": os.fsdecode(b"=x;'\x1b[2J\n\xfe")}
    outputs = [record(db, program, 0.3, env=environment).stderr]
    assert_only(db, "real")
    with ready(program, 60, env=environment) as target:
        outputs.append(attach(db, target.pid).stderr)
    assert_only(db, "real", "recording_id = 2")

    everything = "SELECT * FROM processes JOIN samples USING (process_id) LIMIT 5"
    for call in (["list"], ["sql", everything], ["annotate", "real"],
                 *(["report", "--by", key] for key in ("module", "process", "thread"))):
        outputs.append(profctl(*call, "--db", db).stdout)
        assert json.loads(profctl(*call, "--db", db, "--json").stdout)
    assert not any("\x1b" in output for output in outputs)
    rows = list(csv.reader(io.StringIO(profctl("sql", "--db", db, "--csv", everything).stdout)))
    assert len(rows) == 6 and not any(cell.startswith("=") for row in rows for cell in row)


def test_a_library_that_is_truncated_in_use_costs_only_itself(db, tmp_path):
    library = shutil.copy(build("plugin.c", "-shared", "-fPIC", "-DHOT=aaaa", "-DROOM=8"), tmp_path)
    script = (f"{build('plugins.c')} {library} {library} & sleep 0.1; : >{library}; wait; "
              f"{burner('real')} 1")
    record(db, "sh", "-c", script)
    assert_only(db, "real")


def children(pid):
    return [int(word) for word in run("pgrep", "-P", pid).stdout.split()]


def test_workers_hold_no_rights_and_are_replaced_when_they_die(db):
    script = f"{burner('before')} 0.1; read go; {burner('after')} 0.5"
    with recording(db, "--", "sh", "-c", script, stdin=-1) as recorder:
        wait_until(lambda: stored_samples(db) and query(
            db, "SELECT 1 FROM function_profile WHERE function = 'before'"))
        (daemon,) = run("pgrep", "-P", recorder.pid, "-x", "profd").stdout.split()
        workers = children(daemon)
        assert len(workers) == 2
        for pid in workers:
            with open(f"/proc/{pid}/status") as file:
                status = {key: text.split() for key, text in (line.split(":") for line in file)}
            assert set(status["Uid"] + status["Gid"]) == {"65534"} and not status["Groups"]
            assert int(status["CapPrm"][0], 16) == 0 and status["Seccomp"] == ["2"]
            os.kill(pid, 9)
        recorder.communicate("\n")
    assert recorder.returncode == 0
    assert callers(stacks(db), "after") == {("after", "main")}


@contextlib.contextmanager
def held_recording(db, script):
    """Gives the recorder and its daemon's pid. The script starts at a line on its input."""
    with recording(db, "--", "sh", "-c", f"echo; read go; {script}", stdin=-1) as recorder:
        recorder.stdout.readline()
        yield recorder, int(run("pgrep", "-P", recorder.pid, "-x", "profd").stdout)
        recorder.communicate()
    assert recorder.returncode == 0


@contextlib.contextmanager
def stopped(pids, ending=signal.SIGCONT):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, ending)


def run_to_first_line(recorder):
    print(file=recorder.stdin, flush=True)
    return recorder.stdout.readline().strip()


def test_a_file_is_not_blamed_for_a_worker_that_is_killed_over_it(db):
    with held_recording(db, f"{burner('real')} 0.3 >/dev/null; echo") as (recorder, daemon):
        with stopped(children(daemon), signal.SIGKILL):
            run_to_first_line(recorder)
    assert_only(db, "real")
    assert value(db, "SELECT truncated * 100 < samples FROM recordings")


@pytest.mark.parametrize("order", [1, -1])
def test_a_late_daemon_does_not_give_a_run_the_names_of_the_next_build(db, order):
    # Each CPU reports to a ring of its own, so the later run can be heard of first.
    cpus = os.sched_getaffinity(0)
    script = "".join(f"cp {burner(name)} p; taskset -c {cpu} ./p 0.1 >/dev/null; "
                     for name, cpu in zip(("aaaa", "bbbb"), (min(cpus), max(cpus))[::order]))
    with held_recording(db, script + "echo") as (recorder, daemon), stopped([daemon]):
        run_to_first_line(recorder)
    (first,), _ = query(db, "SELECT pid FROM processes WHERE comm = 'p' ORDER BY start_ns")
    assert not any("bbbb" in names(stack) for stack in stacks(db, "pid = ?", first))


def test_a_late_daemon_still_knows_a_file_that_it_had_open_before_it_was_deleted(db):
    record(db, "sh", "-c", f"""cp {burner("real")} p; ./p 0.5; daemon=$(pgrep -xP $PPID profd)
                               kill -STOP $daemon; ./p 0.1; rm p; kill -CONT $daemon""")
    _, (second,) = query(db, "SELECT pid FROM processes WHERE comm = 'p' ORDER BY start_ns")
    assert callers(stacks(db, "pid = ?", second), "real") == {("real", "main")}


def test_code_that_a_thread_brought_keeps_its_names_when_the_thread_is_gone(db):
    shutil.copy(build("plugin.c", "-shared", "-fPIC", "-DHOT=aaaa", "-DROOM=8"), "plugin.so")
    with held_recording(db, f"exec {build('brief_thread.c')} ./plugin.so") as (recorder, daemon):
        with stopped([daemon]):
            perf_map = run_to_first_line(recorder)
        print(file=recorder.stdin, flush=True)
        wait_until(lambda: stored_samples(db) > 500)
    os.unlink(perf_map)
    assert callers(stacks(db), "aaaa") == {("aaaa", "run", "main")}
    assert callers(stacks(db), "hot") == {("hot", "generated", "main")}
