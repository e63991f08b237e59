"""A Debian guest under QEMU, with no network. Commands reach it through QEMU's guest agent."""
import base64
import fcntl
import functools
import hashlib
import itertools
import json
import os
import shlex
import socket
import subprocess
import time
from pathlib import Path

CACHE = Path(os.environ.get("GUEST_CACHE", "/var/cache/profd-tests"))
MAKE_IMAGE = Path(__file__).with_name("make-image")
AGENT = Path(__file__).with_name("agent.service")
KERNELS = os.environ.get("GUEST_KERNELS", "6.1 6.12").split()
CPUS = 4
PATIENCE_SECONDS = 300
QEMU = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-nic", "none", "-m", "2G"]
# The clock counts instructions, so a busy host changes nothing that the guest measures.
EMULATION = ["-accel", "tcg", "-icount", "shift=2"]
# Emulated CPUs mostly wait for each other, so a test that needs more than one brings them online.
KERNEL_OPTIONS = ("root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet maxcpus=1 tsc=reliable "
                  "mitigations=off init_on_alloc=0 cryptomgr.notests systemd.wants=agent.service "
                  "systemd.mask=getty.target systemd.mask=systemd-logind.service "
                  "systemd.mask=timers.target systemd.mask=e2scrub_reap.service")


def image_with(packages):
    """The folder of an image that has these packages. It is built once for each recipe."""
    recipe = MAKE_IMAGE.read_bytes() + AGENT.read_bytes() + " ".join(sorted(packages)).encode()
    folder = CACHE / hashlib.sha256(recipe).hexdigest()[:16]
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            subprocess.run([MAKE_IMAGE, folder, *packages], check=True)
    return folder


@functools.cache
def accelerator(kernel):
    """A nested machine can have /dev/kvm and still not run a kernel. This one has no root file
    system, so if it boots it soon panics and QEMU ends."""
    kvm = ["-accel", "kvm", "-cpu", "host"]
    try:
        console = subprocess.run([*QEMU, *kvm, "-no-reboot", "-serial", "stdio", "-kernel", kernel,
                                  "-append", "console=ttyS0 quiet panic=-1"],
                                 stdin=subprocess.DEVNULL, capture_output=True, timeout=10).stdout
    except subprocess.TimeoutExpired:
        console = b""
    return kvm if b"Unable to mount root" in console else EMULATION


def wait_for(condition, what):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return result


class Machine:
    """Writes to its disk last until it is closed."""

    def __init__(self, image, release, folder):
        kernel = image / f"vmlinuz-{release}"
        self.console = folder / "console.log"
        self.serial_numbers = itertools.count(1)
        self.agent, theirs = socket.socketpair()
        self.unread = b""
        with theirs:
            self.qemu = subprocess.Popen([
                "setpriv", "--pdeathsig", "KILL", *QEMU, *accelerator(kernel), "-smp", str(CPUS),
                "-kernel", kernel, "-serial", f"file:{self.console}",
                "-append", KERNEL_OPTIONS,
                "-drive", f"file={image}/root.ext4,format=raw,if=none,id=root,snapshot=on",
                "-device", "nvme,drive=root,serial=root", "-device", "virtio-serial",
                "-chardev", f"socket,id=agent,fd={theirs.fileno()}",
                "-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0",
            ], pass_fds=[theirs.fileno()])

    def close(self):
        self.qemu.kill()
        self.qemu.wait()
        self.agent.close()

    def call(self, name, arguments, patience_seconds=PATIENCE_SECONDS):
        """Passes over answers to calls that were given up."""
        number = next(self.serial_numbers)
        self.agent.settimeout(patience_seconds)
        request = {"execute": name, "arguments": arguments, "id": number}
        self.agent.sendall(json.dumps(request).encode() + b"\n")
        while (answer := json.loads(self.read_line())).get("id") != number:
            pass
        assert "error" not in answer, answer
        return answer["return"]

    def read_line(self):
        while b"\n" not in self.unread:
            received = self.agent.recv(1 << 16)
            assert received, "QEMU ended:\n" + self.console.read_text(errors="replace")
            self.unread += received
        line, self.unread = self.unread.split(b"\n", 1)
        return line

    def run(self, script, status=0, user=None, stdin=b""):
        """Runs shell commands, and checks their exit status unless that is given as None."""
        if user:
            script = (f"cd /home/{user}; HOME=$PWD exec setpriv --reuid={user} --regid={user} "
                      f"--init-groups sh -ec {shlex.quote(script)}")
        started = self.call("guest-exec", {
            "path": "/bin/sh", "arg": ["-ec", script], "capture-output": True,
            "env": ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "HOME=/root"],
            "input-data": base64.b64encode(stdin or b"\n").decode()})
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (end := self.call("guest-exec-status", started))["exited"]:
            assert time.monotonic() < deadline, f"gave up waiting for {script}"
            time.sleep(0.1)
        out, err = (base64.b64decode(end.get(name, "")).decode(errors="replace")
                    for name in ("out-data", "err-data"))
        result = subprocess.CompletedProcess(script, end.get("exitcode", -1), out, err)
        assert status in (None, result.returncode), f"{script}\n{out}{err}"
        return result

    def output(self, script, **options):
        return self.run(script, **options).stdout.strip()

    def put(self, path, content, mode="644"):
        self.run(f"install -D -m {mode} /dev/stdin {shlex.quote(path)}", stdin=content)

    def answers(self):
        try:
            return self.call("guest-ping", {}, patience_seconds=2) == {}
        except TimeoutError:
            return False

    def await_boot(self):
        wait_for(self.answers, "the guest to boot")
        self.run("systemctl is-system-running --wait", status=None)

    def reboot(self):
        self.run("systemd-run --on-active=1 --timer-property=AccuracySec=1ms systemctl reboot")
        boots = self.console.read_bytes().count(b"reboot: Restarting")
        wait_for(lambda: self.console.read_bytes().count(b"reboot: Restarting") > boots, "a reboot")
        self.await_boot()
