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
SLOW = ("R Boruta", "boruta-fru", "BorutaPy")


def set_up():
    if (PREFIX / "ready").exists():
        return
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda is None:
        sys.exit(
            "The peers need R and Python 3.12. Install micromamba, mamba or conda to get them."
        )
    packages = ["python=3.12", "pip", "r-boruta=9.0"]
    subprocess.run(
        [conda, "create", "-qy", "-p", PREFIX, "-c", "conda-forge", *packages],
        check=True,
        stdout=sys.stderr,
    )
    packages = ["bankai-boruta==0.1.0a12", "boruta==0.4.3", "boruta-fru==0.1.0", "pandas"]
    subprocess.run([PREFIX / "bin/python", "-m", "pip", "install", "-q", *packages], check=True)
    (PREFIX / "ready").touch()


def run(job, name, *arguments, cap=None, **variables):
    """Return the mean of a job's results, or None if it gave none within `cap` seconds."""
    python = sys.executable
    if not name.startswith("ours"):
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
    return pd.DataFrame(results).mean() if results else None
