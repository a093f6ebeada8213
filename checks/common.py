"""What the checks share: where the binary and the corpora are, and how the binary is called."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("EVERYPATH", ROOT / "target" / "debug" / "everypath")).resolve()
SHARED = Path(os.environ.get("EVERYPATH_SHARED", ROOT.parent / "shared")).resolve()


def everypath(*arguments: str | Path, timeout: float = 300) -> tuple[int, Any]:
    """Runs a command with `--json`, and gives its exit status and its answer."""
    done = subprocess.run([BINARY, *arguments, "--json"], capture_output=True, text=True, timeout=timeout, check=False)
    return done.returncode, json.loads(done.stdout)


def are_as_pinned(figures: Mapping[str, int], pinned: Mapping[str, int]) -> bool:
    """Whether each count is the one that the docs publish. A change either way has to be written there too."""
    changed = [name for name in {**pinned, **figures} if figures.get(name, 0) != pinned.get(name, 0)]
    for name in changed:
        print(f"  CHANGED  {name}: {figures.get(name, 0)}, where {pinned.get(name, 0)} is pinned")
    return not changed
