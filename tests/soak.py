"""Short processes of ever new binaries under the always-on daemon, which must not grow."""
import collections
import hashlib
import re
import statistics
import time

import footprint
from harness import build, run, value

Footprint = collections.namedtuple("Footprint", "seconds memory_bytes heap_bytes descriptors")
RUNS_A_BINARY = 50


def write_distinct_binary(path, number):
    """The same code under a build id of its own."""
    program = build("burn.c")
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1])
    path.write_bytes(program.read_bytes().replace(build_id, hashlib.sha1(b"%d" % number).digest()))
    path.chmod(0o755)


def soak(host, seconds, binaries, first=0):
    """Gives the footprint after each binary's runs."""
    footprints, began = [], time.monotonic()
    for number in range(binaries):
        path = host.folder / f"program{first + number}"
        write_distinct_binary(path, first + number)
        host.run("sh", "-c", f"for i in $(seq {RUNS_A_BINARY}); do {path} 0.001; done")
        path.unlink()
        time.sleep(max(began + seconds * (number + 1) / binaries - time.monotonic(), 0))
        pids = footprint.daemon_processes(host)
        footprints.append(Footprint(time.monotonic() - began, footprint.memory_bytes(pids),
                                    footprint.heap_bytes(pids[0]), footprint.descriptors(pids)))
    host.await_flush()
    assert host.status()["daemon"]["lost"] == 0
    assert value(host.db, "SELECT count(*) FROM function_profile WHERE function = 'hot'") > (
        0.9 * (first + binaries))
    return footprints


def typical(footprints):
    """Binaries are let go in batches, so single readings swing."""
    return Footprint(*map(statistics.median, zip(*footprints)))
