import os

import pytest

import daemons
import harness


@pytest.fixture
def db(tmp_path):
    return tmp_path / "profd.db"


@pytest.fixture(autouse=True)
def private_environment(tmp_path, monkeypatch):
    """Keeps tests away from the caller's store, cache and daemon."""
    for name in ("PROFD_DB", "SUDO_UID", "SUDO_GID", "SUDO_USER", "DEBUGINFOD_URLS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PROFD_SOCKET", str(tmp_path / "no-daemon"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def public_path():
    """A folder that every user can enter, which pytest's own are not."""
    with harness.public_directory() as path:
        yield path


@pytest.fixture
def host():
    with daemons.machine() as machine:
        yield machine


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
