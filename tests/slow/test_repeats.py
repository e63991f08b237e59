"""What must hold every time, tried many times."""
import pytest

from daemons import survive_kills
from harness import ROOT, record
from recorded import complete_share, lockstep_error


def test_a_hundred_kills_leave_a_whole_store(host):
    survive_kills(host, [15, 7] + [7.5, 0.01, 0.1, 0.3, 0.6, 1, 1.5] * 14)


@pytest.mark.parametrize("attempt", range(10))
def test_work_on_the_timers_beat_is_split_right_every_time(db, attempt):
    assert lockstep_error(db) <= 0.03


def test_a_parallel_build_of_profd_has_complete_stacks_and_loses_nothing(db, tmp_path):
    record(db, "env", "-u", "MAKEFLAGS", "make", "-C", ROOT, "-j4", f"BUILD={tmp_path}/build")
    assert complete_share(db) >= 0.999
