"""The daemon takes a client's word for nothing about a probe."""
import os
import shutil
import socket
import struct
import subprocess

import pytest

from daemons import request
from harness import AS_NOBODY, build
from probed import hits, offset_of
from test_control_socket import (EVERYTHING, FAILED, PROCESSES, STARTED, answer, connect_as_member,
                                 record_request)

BINARY, SITE = 11, 12
REGISTER, MEMORY = 1, 2


def site(offset, binary=0, semaphore=0, role=1, operand=None):
    """As GVariant lays it out. An operand is its kind, base, index, scale and size."""
    head = struct.pack("=I4xQQI??", binary, offset, semaphore, role, False, False) + b"n\0\0\0\0"
    values = struct.pack("=q5B??", 0, *operand, False, False) + b"\0\x10" if operand else b""
    return request(SITE, head + bytes(5) + values + bytes([35, 34, 33, 32]))


def ask(client, file, sites, target, *fds):
    """A daemon that refuses one message reads no more."""
    with client:
        try:
            socket.send_fds(client, [request(BINARY, b"/it\0")], [file])
            for packet in sites:
                client.send(packet)
            socket.send_fds(client, [record_request(target)], fds)
        except (BrokenPipeError, ConnectionResetError):
            pass
        try:
            return answer(client)
        except ConnectionResetError:
            return answer(client)


def pidfd_of(process):
    with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
        return os.pidfd_open(int(children.read()))


def test_unsound_probes_are_refused(host):
    host.start("--freq", 0)
    program = build("called.c")
    tick = offset_of(program, "tick")
    pidfd = pidfd_of(host.spawn("sleep", 600))
    readable, named = os.open(program, os.O_RDONLY), os.open(program, os.O_PATH)
    device = os.open("/dev/zero", os.O_RDONLY)
    for file, sites, reason in [
        (named, [site(tick)], "open for reading"),
        (device, [site(0)], "not a regular file"),
        (readable, [site(tick, binary=1)], "in no file"),
        (readable, [site(1 << 63)], "past the end"),
        (readable, [site(tick, semaphore=1 << 40)], "past the end"),
        (readable, [site(tick, role=5)], "malformed"),
        (readable, [site(tick, operand=(REGISTER, 16, 255, 1, 8))], "malformed"),
        (readable, [site(tick, operand=(MEMORY, 0, 255, 1, 200))], "malformed"),
        (readable, [site(tick)] * 33, "on the same instruction"),
        (readable, [site(tick)] * 4097, "more than 4096"),
    ]:
        kind, text = ask(host.connect(), file, sites, PROCESSES, pidfd)
        assert kind == FAILED and reason in text, text
    assert "--all" in ask(host.connect(), readable, [site(tick)], EVERYTHING)[1]
    sound = site(tick, operand=(MEMORY, 16, 255, 1, 8))
    assert ask(host.connect(), readable, [sound], PROCESSES, pidfd)[0] == STARTED
    for fd in (pidfd, readable, named, device):
        os.close(fd)


def test_an_instruction_that_cannot_be_probed_is_refused(host):
    host.start("--freq", 0)
    program = build("odd_instructions.c")
    target = host.spawn(program, stdin=subprocess.PIPE)
    target.stdout.readline()
    with open(program) as file, open(pidfd_of(target)) as pidfd:
        for function in ("locked", "like_a_jump", "port_input"):
            kind, text = ask(host.connect(), file.fileno(), [site(offset_of(program, function))],
                             PROCESSES, pidfd.fileno())
            assert kind == FAILED and "the kernel cannot probe" in text, (function, text)


def test_a_member_probes_only_what_they_could_change_themselves(host):
    host.start("--freq", 0)
    program = build("called.c")
    powerful = [*AS_NOBODY, "--no-new-privs", "--inh-caps=+chown", "--ambient-caps=+chown"]
    for rights, reason in [([], "is not yours; only root"), (AS_NOBODY, "could gain rights"),
                           (powerful, "rights that you lack"),
                           ([*AS_NOBODY, "--no-new-privs"], None)]:
        target = host.spawn(*rights, "sh", "-c", "echo; exec sleep 600")
        target.stdout.readline()
        with open(program) as file, open(pidfd_of(target)) as pidfd:
            kind, text = ask(connect_as_member(host), file.fileno(),
                             [site(offset_of(program, "tick"))], PROCESSES, pidfd.fileno())
        assert reason in text if reason else kind == STARTED, text


@pytest.mark.parametrize("confined", ["leader", "all"])
def test_threads_that_come_and_go_must_be_confined_too(host, confined):
    host.start("--freq", 0)
    program = build("relay_of_threads.c")
    shutil.copy(program, host.folder / "relay")
    target = host.spawn(*AS_NOBODY, "./relay", confined)
    target.stdout.readline()
    with open(program) as file, open(pidfd_of(target)) as pidfd:
        kinds = [ask(connect_as_member(host), file.fileno(), [site(offset_of(program, "main"))],
                     PROCESSES, pidfd.fileno())[0]
                 for _ in range(20 if confined == "leader" else 1)]
    assert set(kinds) == {FAILED if confined == "leader" else STARTED}


def test_a_member_s_command_is_confined_only_for_probes_in_another_s_file(host):
    host.start("--freq", 0)
    own = shutil.copy("/bin/cat", host.folder / "cat")
    shutil.chown(own, 65534)
    shutil.chown(shutil.copy(build("called.c"), host.folder), 65534)
    host.profctl("record", "--count", "tick", "--", "./called", "threads", 10, user=host.member())
    assert hits(host.db) == {"tick": 40}
    for options, confined in [([], 0), (["--count", "__libc_start_main"], 1)]:
        status = host.profctl("record", *options, "--", own, "/proc/self/status",
                              user=host.member()).stdout
        assert f"NoNewPrivs:\t{confined}" in status
    assert hits(host.db) == {"__libc_start_main": 1}
