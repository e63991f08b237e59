"""Threads that wake each other on different CPUs, against the kernel's schedstat."""
import pytest

from harness import value
from waiters import record_waiters


def test_the_switch_to_a_woken_thread_is_not_counted_as_runnable(db):
    truths, stolen = record_waiters(db, "pinger", "ponger")
    by_name = {truth.name: truth for truth in truths}
    for truth in (by_name["pinger"], by_name["ponger"]):
        seen = value(db, "SELECT sum(weight_ns) / 1e9 FROM samples WHERE state = 'runnable' AND"
                     " tid = ?", truth.tid)
        assert seen == pytest.approx(truth.runnable, abs=0.02 * truth.life + stolen)
