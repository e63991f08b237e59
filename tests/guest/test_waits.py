"""--off-cpu under the service's own rights, and past each kernel's verifier."""
import harness

STACKS = """SELECT DISTINCT (SELECT group_concat(function, ' ') FROM stack_frames AS f
                             WHERE f.stack_id = s.stack_id) AS chain
            FROM samples AS s WHERE recording_id = {} AND state = 'blocked'"""


def install(guest, source):
    program = harness.build(source)
    guest.put(f"/usr/local/bin/{program.name}", program.read_bytes(), mode="755")


def blocked_stacks(guest):
    return [chain.split() for chain, in guest.sql(STACKS.format(guest.newest_recording()["id"]))]


def test_a_member_sees_their_commands_waits_off_the_cpu(guest):
    install(guest, "waiters.c")
    output = guest.run("profctl record --off-cpu -- waiters sleeper", user="member").stdout
    _, tid, life, cpu, _ = output.split()
    waited = guest.value(f"SELECT sum(weight_ns) / 1e9 FROM samples WHERE tid = {tid} AND state"
                         f" != 'cpu' AND recording_id = {guest.newest_recording()['id']}")
    assert abs(waited - (float(life) - float(cpu))) < 0.1 * float(life)
    naps = [chain for chain in blocked_stacks(guest) if "sleeper" in chain]
    assert naps and all(chain[0] == "__schedule" and "live" in chain for chain in naps)


def test_waits_from_before_the_recording_have_stacks_in_a_unit_and_in_all(guest):
    install(guest, "stuck.c")
    unit = guest.start_unit("stuck", "-p User=stranger")
    guest.run("until [ $(cat /proc/$(pidof stuck)/task/*/wchan | grep -o futex | wc -l) -ge 2 ];"
              " do sleep 0.1; done")
    for target in (f"--unit {unit}", "--all"):
        guest.run(f"profctl record --off-cpu {target} --freq 99 --duration 1s")
        assert any("want_the_lock" in chain for chain in blocked_stacks(guest))
