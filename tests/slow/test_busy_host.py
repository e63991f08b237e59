"""The size limit on a simulated 64-core build host. The program holds the assertions."""
import re

from harness import BUILD, ROOT, run

DAY = 24 * 3600


def simulate(share, limit_mb, units, seconds, least_kept_seconds):
    """Gives how many seconds of history are left."""
    output = run(BUILD / "tests" / "unit" / "test_store_month", share, limit_mb, units, seconds,
                 least_kept_seconds, cwd=ROOT, timeout=1200).stdout
    return int(re.search(r"(\d+) seconds kept", output)[1])


def test_thirty_days_at_the_true_ratio_of_data_to_limit_keep_a_week():
    assert simulate(512, 2, 2, 30 * DAY, 7 * DAY) >= 7 * DAY


def test_the_oldest_goes_when_folding_cannot_make_room():
    assert simulate(1024, 1, 200, 2 * DAY, 3600) < 2 * DAY


def test_the_whole_host_stays_under_a_small_limit():
    assert simulate(1, 64, 2, 600, 600) == 600
