"""Builds workloads and runs the product on them, as a user would."""
import atexit
import contextlib
import functools
import math
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("BUILD", "build")
PROFCTL = BUILD / "profctl"
WORKLOADS = ROOT / "tests" / "workloads"
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@contextlib.contextmanager
def public_directory():
    with tempfile.TemporaryDirectory(prefix="profd-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@functools.cache
def build(source, *flags, compiler=None):
    """Compiles a file in tests/workloads with -O2 -g, once for each set of flags."""
    folder = Path(tempfile.mkdtemp(prefix="profd-workload-"))
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder)
    program = folder / Path(source).stem
    compiler = compiler or ("g++" if source.endswith(".cpp") else "gcc")
    subprocess.run([compiler, "-O2", "-g", "-o", program, WORKLOADS / source, *flags], check=True)
    return program


def run(*command, status=0, timeout=300, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            errors="replace", timeout=timeout, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def profctl(*arguments, **options):
    return run(PROFCTL, *arguments, **options)


def record(db, *command, freq=10000, **options):
    return profctl("record", "--db", db, "--freq", freq, "--", *command, **options)


def refusal(*arguments, status=1, **options):
    """The one line with which profctl turns the call down."""
    lines = profctl(*arguments, status=status, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    return lines[0]


def query(db, sql, *parameters):
    with contextlib.closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, parameters).fetchall()


def value(db, sql, *parameters):
    (row,) = query(db, sql, *parameters)
    return row[0]


def printed_truth(output):
    """The "name number" lines that a workload prints about itself."""
    return {name: float(number) for name, number in map(str.split, output.splitlines())}


def sampling_error(share, samples):
    """Four standard deviations of a share that was estimated from this many samples."""
    return 4 * math.sqrt(share * (1 - share) / samples)
