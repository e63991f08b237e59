import contextlib

import pytest

import harness
import machine
import package
from guest import CONFIG, DROP_IN, Guest

# Takes back whatever a test may have changed.
TIDY_UP = f"""
systemctl stop 'work-*'
for cpu in /sys/devices/system/cpu/cpu[1-9]; do echo 0 >$cpu/online; done
sysctl -q kernel.kptr_restrict=0 kernel.perf_event_max_sample_rate=100000
if [ -e {DROP_IN} ] || ! cmp -s /root/profd.conf {CONFIG}; then
    systemctl stop profd
    rm -f {DROP_IN}
    cp /root/profd.conf {CONFIG}
    systemctl daemon-reload
fi
"""


@pytest.fixture(scope="session")
def built():
    return package.build()


@pytest.fixture(scope="session", params=machine.KERNELS)
def installed(request, built, tmp_path_factory):
    """A guest with the package, two workloads, and the users member and stranger."""
    image = machine.image_with(package.dependencies(built))
    with contextlib.closing(Guest(image, request.param, tmp_path_factory.mktemp("guest"))) as guest:
        guest.await_boot()
        assert guest.output("uname -r").startswith(f"{request.param}.")
        guest.put("/root/profd.deb", package.deb(built).read_bytes())
        guest.install_package()
        for source in ("consume.c", "hidden_copy.c"):
            program = harness.build(source)
            guest.put(f"/usr/local/bin/{program.name}", program.read_bytes(), mode="755")
            guest.put(f"/srv/src/{source}", (harness.WORKLOADS / source).read_bytes())
        guest.run(f"cp {CONFIG} /root; useradd -m -G profd member; useradd -m stranger")
        yield guest


@pytest.fixture
def guest(installed):
    """The same, with the service running."""
    installed.run("systemctl reset-failed; systemctl start profd")
    yield installed
    installed.run(TIDY_UP)
