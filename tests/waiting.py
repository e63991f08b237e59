"""Recording the modes of waits.cpp with --off-cpu, and reading what `locks` says."""
import contextlib
import json
import types

import pytest

import harness
from harness import PROFCTL, printed_truth, profctl, run
from recorded import line_of

# A mode, and the name, kind, waiting line and unlocking line of its one lock.
SORTS = [
    ("own_guard", "table_mutex", "mutex", "own guard waits", "own guard unlocks"),
    ("recursive", "special_mutex", "mutex", "special waits", "special unlocks"),
    ("inherit", "special_mutex", "mutex", "special waits", "special unlocks"),
    ("robust", "special_mutex", "mutex", "special waits", "special unlocks"),
    ("timed", "timed_mutex", "mutex", "timed waits", "timed unlocks"),
    ("shared", "shared_mutex", "rwlock", "shared waits", "shared unlocks"),
    ("stream", "_IO_stdfile_2_lock", "libc_lock", "stream waits", "stream unlocks"),
    ("relock", "table_mutex", "mutex", "takes the mutex back", "signaller unlocks"),
    ("bare", "bare_word", "lock", "bare waits", "bare unlocks"),
]


def record_waits(db, *command, wrapper=(), **options):
    """Gives the truths that the command printed."""
    result = run(*wrapper, PROFCTL, "record", "--db", db, "--off-cpu", "--", *command, **options)
    return printed_truth(result.stdout)


@contextlib.contextmanager
def recorded_modes(program, *modes, **options):
    with harness.public_directory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        truth = record_waits(folder / "waits.db", program, *modes, **options)
        patch.undo()
        yield types.SimpleNamespace(db=folder / "waits.db", truth=truth)


def locks(db, *options):
    return json.loads(profctl("locks", "--db", db, "--json", *options).stdout)


def main_lock(db, *options):
    """The lock that has all the waiting, but for a chance meeting in malloc or the loader."""
    document = locks(db, *options)
    assert document["locks"][0]["waited_ns"] > 0.8 * document["waited_ns"]
    return document["locks"][0]


def at(text):
    return line_of("waits.cpp", f"// {text}")


def near(truth_s):
    return pytest.approx(truth_s * 1e9, rel=0.05)


def check_sort(recording, mode, name, kind, waits, unlocks):
    lock = main_lock(recording.db, "--comm", mode)
    assert (lock["name"], lock["kind"], lock["count"]) == (name, kind, 1)
    assert [line["line"] for line in lock["waiters"]] == [at(waits)]
    assert lock["holders"][0]["line"] == at(unlocks)
    assert lock["unknown_ns"] < 0.1 * lock["waited_ns"]
    waited_ns = lock["waited_ns"]
    if mode == "relock":
        # Its clock also takes in the wait for the signal, and for a CPU after that.
        whole = locks(recording.db, "--comm", mode, "--focus", "await_signal")
        assert [line["kind"] for line in whole["idle"]] == ["condition"]
        idle_ns = whole["idle"][0]["weight_ns"]
        assert 0 < waited_ns < recording.truth["relock.waited"] * 1e9 - idle_ns
    else:
        assert waited_ns == near(recording.truth[f"{mode}.waited"])
