"""Holds the verdicts on 5,000 random workflows against brute force, by running tests/random in a release build."""

import os
import subprocess
import sys

from common import ROOT

if __name__ == "__main__":
    command = ["cargo", "test", "--locked", "--release", "--test", "random", "--", "--nocapture", "no_concrete_run"]
    sys.exit(
        subprocess.run(command, cwd=ROOT, env={"EVERYPATH_SEEDS": "0..5000", **os.environ}, check=False).returncode
    )
