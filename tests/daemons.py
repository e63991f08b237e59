"""An always-on daemon in a PID namespace of the test's own, where it sees nothing else."""
import contextlib
import json
import random
import shutil
import socket
import struct
import subprocess
import time

from harness import BUILD, build, public_directory, query, run, value
from recorded import ready, running, wait_until


class Machine:
    """A PID namespace with a folder, and the programs to run in it."""

    def __init__(self, folder, init_pid, stack):
        self.folder, self.stack = folder, stack
        self.db, self.socket, self.config = folder / "db/p.db", folder / "control", folder / "conf"
        self.enter = ["nsenter", "--target", init_pid, "--pid", "--mount", f"--wd={folder}", "env",
                      f"PROFD_SOCKET={self.socket}"]
        self.config.write_text("")
        (folder / "cache").mkdir()
        shutil.chown(folder / "cache", 65534)
        for name in ("profctl", "profd", "profd-symbolizer"):
            shutil.copy(BUILD / name, folder)
        self.profd = ["./profd", "--config", self.config, "--db", self.db, "--socket", self.socket]

    def spawn(self, *command, **options):
        """Starts a command, which ends with the namespace. `.inner_pid` is its pid in there."""
        process = self.stack.enter_context(
            running(*self.enter, "sh", "-c", 'echo $$; exec "$@"', "sh", *command, **options))
        process.inner_pid = int(process.stdout.readline())
        return process

    def run(self, *command, **options):
        return run(*self.enter, *command, **options)

    def profctl(self, *arguments, user=(), **options):
        return self.run(*user, "./profctl", *arguments, **options)

    def member(self):
        """Where there is no group named profd, the daemon's own stands in for it."""
        group = self.socket.stat().st_gid
        return ["setpriv", "--reuid=65534", "--regid=65534", f"--groups={group}",
                "env", f"XDG_CACHE_HOME={self.folder}/cache"]

    def start(self, *arguments):
        self.daemon = self.spawn(*self.profd, *arguments, stderr=subprocess.PIPE)
        line = self.daemon.stderr.readline()
        assert "sampling at" in line, line

    def signal(self, name, process=None):
        self.run("kill", f"-{name}", (process or self.daemon).inner_pid)

    def status(self):
        return json.loads(self.profctl("status", "--json").stdout)

    def descriptors(self, pattern):
        """How many of the daemon's descriptors lead to something with such a name."""
        return len(self.run("find", f"/proc/{self.daemon.inner_pid}/fd", "-ignore_readdir_race",
                            "-lname", pattern).stdout.split())

    def always_on_seconds(self, pid):
        return value(self.db, """SELECT total(weight_ns) / 1e9 FROM samples WHERE pid = ? AND
            recording_id = (SELECT id FROM recordings WHERE kind = 'continuous')""", pid)

    def await_flush(self):
        """Until the always-on profile holds all that has happened so far."""
        now = time.time_ns()
        end = "SELECT end_ns FROM recordings WHERE kind = 'continuous'"
        # With nothing to write, the daemon moves the end only once a minute.
        wait_until(lambda: value(self.db, end) > now + 2e9, seconds=120)

    def connect(self):
        client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        client.settimeout(60)
        client.connect(str(self.socket))
        return client


@contextlib.contextmanager
def machine():
    # An init that woke would be profiled, and the daemon would hold its files from then on.
    init = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child",
            "bash", "-c", "echo; while :; do sleep infinity; done"]
    with public_directory() as folder, contextlib.ExitStack() as stack, ready(*init) as outer:
        yield Machine(folder, int(run("pgrep", "-P", outer.pid).stdout), stack)


def request(kind, body=b"\0"):
    return struct.pack("=II", 0x70660001, kind) + body


def survive_kills(host, lifetimes):
    """Kills the daemon once for each lifetime, and checks the store each time."""
    host.spawn(build("burn.c"), 100000)
    chance = random.Random(1)
    finished, interrupted = {}, set()
    for round_number, lifetime in enumerate(lifetimes):
        host.start()
        started = time.time()
        name = f"whole-{round_number}"
        host.profctl("record", "--name", name, "--", build("burn.c"), 0.02)
        finished[name] = value(host.db, "SELECT samples FROM recordings WHERE name = ?", name)
        cut = host.spawn("./profctl", "record", "--all", "--freq", 5000, "--socket", host.socket,
                         "--name", f"cut-{round_number}", stderr=subprocess.DEVNULL)
        time.sleep(lifetime * chance.uniform(0.7, 1))
        killed = time.time()
        host.signal("KILL")
        host.daemon.wait()
        cut.wait()

        assert query(host.db, "PRAGMA integrity_check") == [("ok",)]
        assert dict(query(host.db, """SELECT name, sum(count) FROM recordings
            JOIN samples ON recording_id = id WHERE name LIKE 'whole-%' AND status = 'finished'
            GROUP BY id""")) == finished
        newest = value(host.db, """SELECT max(time_ns + span_ns) / 1e9 FROM samples WHERE
            recording_id = (SELECT id FROM recordings WHERE kind = 'continuous')""")
        assert max(newest or 0, started) >= killed - 10
        interrupted |= {n for (n,) in query(
            host.db, "SELECT name FROM recordings WHERE name LIKE 'cut-%' AND samples > 0")}

    host.start()
    assert interrupted
    for name in interrupted:
        assert value(host.db, "SELECT status FROM recordings WHERE name = ?", name) == "interrupted"
        assert "interrupted" in host.profctl("report", "--recording", name).stdout
