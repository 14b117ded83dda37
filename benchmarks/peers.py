"""Set the peers up in an environment of their own, and run contestants beside them."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
PREFIX = Path(os.environ.get("BORUTA_BENCHMARK_PEERS", HERE / ".peers"))
PREVIOUS, PREVIOUS_COMMIT = "0.2.0", "a79eee8"
SLOW = ("R Boruta", "boruta-fru", "BorutaPy")


def set_up():
    if (PREFIX / "ready").exists():
        return
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda is None:
        sys.exit("The peers need R. Install micromamba, mamba or conda to get them.")
    packages = ["python=3.15", "pip", "r-boruta=9.0"]
    subprocess.run(
        [conda, "create", "-qy", "-p", PREFIX, "-c", "conda-forge", *packages],
        check=True,
        stdout=sys.stderr,
    )
    packages = [
        "bankai-boruta==0.1.0a12",
        "boruta==0.4.3",
        "boruta-fru==0.1.0",
        "ipss==1.1.13",
        "pandas",
    ]
    subprocess.run([PREFIX / "bin/python", "-m", "pip", "install", "-q", *packages], check=True)
    (PREFIX / "ready").touch()


def previous_release():
    """Return a directory from which the last release can be imported."""
    target = PREFIX.with_name(f"{PREFIX.name}-{PREVIOUS}")
    if not target.exists():
        source = f"git+{HERE.parent.resolve().as_uri()}@{PREVIOUS_COMMIT}"
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target"]
        subprocess.run([*install, target, source], check=True)
    return str(target)


def run(job, name, *arguments, cap=None, **variables):
    """Return a job's mean results by workload, or None if it gave none within `cap` seconds."""
    python = sys.executable
    if name == PREVIOUS:
        variables["PYTHONPATH"] = previous_release()
    elif not name.startswith("ours"):
        set_up()
        python = PREFIX / "bin/python"
        variables["PATH"] = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"
    command = [python, HERE / "contestants.py", json.dumps([job, name, *arguments])]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | variables,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=cap)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            output, _ = process.communicate()
        else:
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
    results = [json.loads(line) for line in output.splitlines()]
    return pd.DataFrame(results).groupby("workload", sort=False).mean() if results else None
