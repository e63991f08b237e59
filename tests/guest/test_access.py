"""Who may record, and who may read."""
from guest import STORE


def hottest_function(guest, **options):
    return guest.json("report", **options)["rows"][0]["function"]


def test_a_member_records_their_own_command(guest):
    guest.run("profctl record -- consume 0.5", user="member")
    assert hottest_function(guest, user="member") == "consume"
    assert guest.value("SELECT count(*) FROM samples", user="member") > 0


def test_a_member_records_their_own_process(guest):
    unit = guest.start_unit("consume", "-p User=member", "-p Type=exec")
    guest.run(f"profctl record --pid {guest.property('MainPID', unit)} --duration 1s",
              user="member")
    assert hottest_function(guest, user="member") == "consume"


def test_a_member_is_refused_what_is_roots(guest):
    unit = guest.start_unit("sleep 1000")
    for target in (f"--pid {guest.property('MainPID', unit)}", f"--unit {unit}", "--all"):
        result = guest.run(f"profctl record {target} --duration 1s", user="member", status=1)
        assert "only root may record" in result.stderr


def test_a_member_cannot_change_the_store(guest):
    assert guest.output("find /var/lib/profd -writable", user="member") == ""


def test_a_stranger_can_neither_record_nor_read(guest):
    for verb in ("record -- consume 0.1", "status", "report --since -5min", f"list --db {STORE}"):
        result = guest.run(f"profctl {verb}", user="stranger", status=1)
        assert result.stdout == ""
        assert "group" in result.stderr and "sudo" in result.stderr, verb
    assert "Permission denied" in guest.run(f"cat {STORE}", user="stranger", status=1).stderr
    assert guest.output("find /var/lib/profd -perm /o+rwx") == ""


def test_a_store_can_be_read_by_a_member_while_the_service_is_stopped(guest):
    guest.run("profctl record -- consume 0.5", user="member")
    guest.run("systemctl stop profd")
    assert hottest_function(guest, user="member") == "consume"
