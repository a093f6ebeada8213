"""Other people's engines: replaying cases on them, and timing ours beside them."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from common import BINARY, ROOT, SHARED, everypath

CACHE = ROOT / "target" / "checks"
ENGINE = BINARY.parent / "examples" / "engine-speed"


def oracles() -> Path:
    """A copy of the shared oracles, with their packages."""
    folder = CACHE / "oracles"
    if not (folder / "node_modules").exists():
        shutil.copytree(
            SHARED / "oracles",
            folder,
            dirs_exist_ok=True,
            copy_function=shutil.copyfile,
        )
        folder.chmod(0o755)
        subprocess.run(["npm", "install", "--ignore-scripts", "--silent"], cwd=folder, check=True)
    return folder


def replayed(oracle: str, workflow: Path, report: Any) -> Any:
    """What one of the oracles makes of the cases of a report."""
    saved = workflow.with_name("report.json")
    saved.write_text(json.dumps(report))
    done = subprocess.run(
        ["node", oracles() / oracle, workflow, saved],
        capture_output=True,
        text=True,
        check=False,
    )
    return json.loads(done.stdout)


def filling(copy: Callable[[], Path]) -> tuple[float, Path] | None:
    """The least milliseconds of three runs of `generate`, and a copy with its drafts. None if it is refused."""
    times = []
    for _ in range(3):
        workflow = copy()
        start = time.perf_counter()
        if subprocess.run([BINARY, "generate", workflow], capture_output=True, check=False).returncode == 2:
            return None
        times.append(1000 * (time.perf_counter() - start))
    return min(times), workflow


def running(oracle: str, workflow: Path, peer_rounds: int) -> tuple[int, float, float]:
    """How many cases both engines run, and the seconds that each takes for them."""
    everypath("accept", workflow, "--all")
    cases = everypath("run", workflow)[1].get("cases", [])
    first = replayed(oracle, workflow, {"cases": cases})
    left_out = {entry["case"] for entry in first["skipped"] + first["disagree"]}
    shared = [case for case in cases if case["case"]["name"] not in left_out]
    if not shared:
        return 0, 0, 0
    peer = replayed(oracle, workflow, {"cases": shared * peer_rounds})["ms_per_case"] / 1000 * len(shared)
    own = json.loads(subprocess.run([ENGINE, workflow], capture_output=True, check=True).stdout)
    return len(shared), sum(own[case["case"]["name"]] for case in shared), peer


def side_by_side(
    workflows: list[Path], copied: Callable[[Path, Path], Path], oracle: str, peer: str, peer_rounds: int
) -> tuple[float, float, float]:
    """Prints the timings. Gives the median and the longest milliseconds to fill, and how much faster our engine is."""
    with tempfile.TemporaryDirectory() as scratch:
        filled = [result for each in workflows if (result := filling(partial(copied, each, Path(scratch))))]
        cases, ours, theirs = map(sum, zip(*(running(oracle, each, peer_rounds) for _, each in filled), strict=True))
    median = statistics.median(milliseconds for milliseconds, _ in filled)
    longest, slowest = max(filled)
    print(f"generate: median {median:.1f} ms of {len(filled)} workflows; longest {longest:.0f} ms ({slowest.name})")
    print(f"engine: {cases / ours:,.0f} cases a second on {cases} cases")
    print(f"{peer}: {cases / theirs:,.0f} cases a second; {theirs / ours:.0f} times as long")
    return median, longest, theirs / ours
