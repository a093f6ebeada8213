"""What the checks share: where the binary and the corpora are, and how the binary is called."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("EVERYPATH", ROOT / "target" / "debug" / "everypath")).resolve()
SHARED = Path(os.environ.get("EVERYPATH_SHARED", ROOT.parent / "shared")).resolve()


def everypath(*arguments: str | Path, timeout: float = 300) -> tuple[int, Any]:
    """Runs a command with `--json`, and gives its exit status and its answer."""
    done = subprocess.run([BINARY, *arguments, "--json"], capture_output=True, text=True, timeout=timeout, check=False)
    return done.returncode, json.loads(done.stdout)
