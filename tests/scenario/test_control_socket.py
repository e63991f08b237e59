"""Clients that misbehave are turned away, and sampling goes on."""
import contextlib
import os
import socket
import struct

import pytest

from daemons import request
from harness import build, run, value
from recorded import wait_until

RECORD, STOP, DELETE, STARTED, PROGRESS, DONE, FAILED, NEXT_RUN = 0, 1, 3, 5, 6, 7, 8, 9
PROCESSES, CGROUP, EVERYTHING = range(3)


def record_request(target, name=b"", event=b"cpu-clock", kind=RECORD):
    fixed = struct.pack("=IIII?", target, 1000, 0, 0, False) + name + b"\0"
    return request(kind, fixed + b"\0" + event + b"\0" + bytes([len(fixed) + 1, len(fixed)]))


def answer(client):
    packet = client.recv(1 << 17)
    return struct.unpack_from("=II", packet)[1], packet[8:].decode(errors="replace")


@pytest.fixture
def busy_host(host):
    """Afterwards the daemon must still answer, and have sampled all along."""
    host.start()
    host.spawn(build("burn.c"), 600)
    sockets = host.descriptors("socket:*")
    yield host
    before = host.status()["daemon"]["samples"]
    wait_until(lambda: host.status()["daemon"]["samples"] > before)
    assert host.status()["daemon"]["lost"] == 0
    wait_until(lambda: host.descriptors("socket:*") == sockets)
    assert host.descriptors("/dev/null") <= 1


def test_malformed_requests_are_refused_with_a_reason(busy_host):
    with open(os.devnull) as null, open(busy_host.config) as file:
        for packet, files, reason in [
            (b"GET / HTTP/1.0\r\n\r\n", [], "not from this release"),
            (b"x", [], "not from this release"),
            (request(99), [], "malformed"),
            (request(DELETE, b"abc"), [], "malformed"),
            (request(DELETE, struct.pack("=q", 999)), [], "no recording 999"),
            (request(STOP), [], "out of place"),
            (request(RECORD, bytes(100000)), [], "past the limit"),
            (record_request(7), [], "malformed"),
            (record_request(EVERYTHING, event=b"dummy"), [], "malformed"),
            (record_request(EVERYTHING, kind=NEXT_RUN), [], "out of place"),
            (request(FAILED), [], "malformed"),
            (record_request(EVERYTHING, b"\x1b[2J"), [], "not plain"),
            (record_request(PROCESSES), [], "no target"),
            (record_request(PROCESSES), [null], "pidfd"),
            (record_request(CGROUP), [file], "not a cgroup"),
            (record_request(PROCESSES), [null] * 200, "past the limit"),
        ]:
            with busy_host.connect() as client:
                socket.send_fds(client, [packet], [f.fileno() for f in files])
                kind, text = answer(client)
            assert kind == FAILED and reason in text and "\x1b" not in text


def connect_as_member(host):
    os.setegid(host.socket.stat().st_gid)
    os.seteuid(65534)
    try:
        return host.connect()
    finally:
        os.seteuid(0)
        os.setegid(0)


def pidfd_of_new_process(host, *user):
    process = host.spawn(*user, "sh", "-c", "echo; exec sleep 600")
    process.stdout.readline()
    pidfd = os.pidfd_open(int(run("pgrep", "-P", process.pid).stdout))
    host.stack.callback(os.close, pidfd)
    return pidfd


def test_each_run_of_a_members_series_must_be_their_own(host):
    host.start()
    theirs, roots = pidfd_of_new_process(host, *host.member()), pidfd_of_new_process(host)
    for target, fds, expected in [(PROCESSES, [theirs], STARTED), (PROCESSES, [roots], DONE),
                                  (EVERYTHING, [], DONE)]:
        with connect_as_member(host) as client:
            socket.send_fds(client, [record_request(PROCESSES, event=b"page-faults")], [theirs])
            assert answer(client)[0] == STARTED
            socket.send_fds(client, [record_request(target, kind=NEXT_RUN)], fds)
            kind = PROGRESS
            while kind == PROGRESS:
                kind, text = answer(client)
        assert kind == expected and ("sudo" in text) == (expected == DONE)


def test_idle_connections_are_bounded_and_then_dropped(busy_host):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(busy_host.connect()) for _ in range(40)]
        reasons = [answer(client)[1] for client in clients]
    assert sum("no request came" in reason for reason in reasons) == 16
    assert sum("too many" in reason for reason in reasons) == 24


def test_a_flood_is_served_in_turn_and_logged_briefly(busy_host):
    for _ in range(400):
        with busy_host.connect() as client:
            client.send(request(99))
            assert answer(client)[0] == FAILED
    busy_host.signal("HUP")
    assert ["reloaded" in busy_host.daemon.stderr.readline() for _ in range(4)] == [0, 0, 0, 1]


def test_a_client_that_stops_reading_keeps_its_recording(busy_host):
    with busy_host.connect() as client:
        client.send(record_request(EVERYTHING, b"deaf"))
        wait_until(lambda: value(
            busy_host.db, "SELECT total(samples) FROM recordings WHERE name = 'deaf'") > 1000)
    wait_until(lambda: value(
        busy_host.db, "SELECT status FROM recordings WHERE name = 'deaf'") == "finished")
