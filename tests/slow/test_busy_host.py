"""The size limit on a simulated 64-core build host. The program holds the assertions."""
import subprocess

import pytest

from harness import BUILD, ROOT

HOUR = 3600
# Samples a flush, seconds a flush, the limit in MB, and the length in seconds.
SCALES = {
    "true rate, least limit": (6336, 1, 16, 40),
    "true ratio of data to limit": (124, 20, 1, 4 * HOUR),
    "thirty days, thinned": (25, 300, 2, 30 * 24 * HOUR),
}


@pytest.mark.parametrize("scale", SCALES.values(), ids=SCALES)
def test_the_limit_holds_and_no_time_is_lost(scale):
    program = BUILD / "tests" / "unit" / "test_store_month"
    subprocess.run([program, *map(str, scale)], cwd=ROOT, check=True)
