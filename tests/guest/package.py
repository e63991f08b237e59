"""Builds the Debian package, in a git clone of the working tree as it is now."""
import os
import re
import shutil
import tempfile

import harness


def clone_and_build(source, folder):
    clone = folder / "profd"
    harness.run("git", "clone", "-q", f"file://{source}", clone)
    # Not the flags of the make that started the tests.
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    harness.run("dpkg-buildpackage", "--build=binary", "--no-sign", cwd=clone, env=environment,
                timeout=3600)


def build():
    """A folder with the .deb, and with the built clone in profd/. It is kept until a file changes
    outside tests/."""
    with tempfile.TemporaryDirectory() as source:
        git = ["git", f"--git-dir={source}", f"--work-tree={harness.ROOT}", "-C", harness.ROOT]
        harness.run("git", "init", "-q", "--bare", source)
        harness.run(*git, "add", "--all", "--", ":!tests")
        folder = harness.BUILD / "package" / harness.run(*git, "write-tree").stdout.strip()
        if not any(folder.glob("*.changes")):
            shutil.rmtree(folder.parent, ignore_errors=True)
            harness.run(*git, "-c", "user.name=test", "-c", "user.email=test@localhost",
                        "-c", "commit.gpgsign=false", "commit", "-qm", "Snapshot")
            clone_and_build(source, folder)
    return folder


def deb(folder):
    (path,) = folder.glob("profd_*.deb")
    return path


def dependencies(folder):
    """The first choice of each, without its version."""
    field = harness.run("dpkg-deb", "--field", deb(folder), "Depends").stdout
    return re.findall(r"(?:^|, )([a-z0-9][\w.+-]+)", field)
