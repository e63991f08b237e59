"""The Debian package, and make install."""
import subprocess

import harness
from guest import CONFIG, STORE

INSTALL_NEEDS = ("mk completion include docs systemd build/man build/profd build/profctl "
                 "build/profd-symbolizer build/profd-events").split()


def test_lintian_passes_the_package(built):
    harness.run("lintian", "--fail-on", "error,warning", *built.glob("*.changes"), timeout=1800)


def test_an_upgrade_restarts_the_service_and_keeps_the_settings(guest):
    guest.put(CONFIG, b"[profd]\nfreq = 49\n")
    guest.install_package()
    assert guest.daemon()["frequency"] == 49


def test_installed_from_a_clone_it_profiles_with_the_clone_gone(guest, built):
    """The guest has no compiler, so it gets the clone built, and runs the rest of make install."""
    guest.run("dpkg --purge profd; groupdel profd")
    try:
        assert guest.output("pgrep profd", status=1) == ""
        guest.run(f"test ! -e {STORE}; test ! -e {CONFIG}")
        clone = subprocess.run(["tar", "-cz", *INSTALL_NEEDS], cwd=built / "profd", check=True,
                               capture_output=True).stdout
        guest.run("mkdir /root/clone; cd /root/clone; tar -xz; make -f mk/install.mk install; "
                  "cp mk/install.mk /root; cd; rm -r clone", stdin=clone)
        guest.run("systemctl start profd")
        pid = guest.daemon()["pid"]
        assert guest.output(f"readlink /proc/{pid}/exe") == "/usr/local/sbin/profd"
        guest.await_history()

        guest.run("make -f /root/install.mk uninstall")
        assert guest.output("pgrep profd || find /usr/local -name 'prof*'") == ""
    finally:
        guest.run("dpkg --force-confnew --install /root/profd.deb; usermod -aG profd member")
    assert (guest.property("ActiveState"), guest.property("UnitFileState")) == (
        "inactive", "disabled")
