"""Times `everypath run` on 10,000 cases, and `check` and `run` on a folder of 1,000 workflows.

Needs a release build in $EVERYPATH. Each time is of whole processes, the best of a few. Exits 1 if a bar is missed.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "checks"))

from common import BINARY, ROOT, everypath

RUNS = 3
CASES, MAX_SUITE_SECONDS = 10_000, 1.0
WORKFLOWS, MAX_FOLDER_SECONDS = 1_000, 5.0
SCENARIOS = sorted((ROOT / "fixtures" / "scenarios").glob("*/correct.yaml"))


def seconds(*arguments: str | Path) -> float:
    """The command must succeed."""
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run([BINARY, *arguments], stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def with_suite(scenario: Path, folder: Path) -> Path:
    """A copy of a scenario's workflow, with the cases that `generate` drafts by default."""
    workflow = folder / f"{scenario.parent.name}.yaml"
    shutil.copy(scenario, workflow)
    everypath("generate", workflow)
    everypath("accept", workflow, "--all")
    return workflow


def large_suite(workflow: Path, suite: Path) -> None:
    """The workflow's own cases, over and over, each as `generate` wrote it."""
    head, *cases = workflow.with_suffix(".cases.yaml").read_text().split("  - name: ")
    bodies = [case.split("\n", 1)[1] for case in cases]
    suite.write_text(head + "".join(f"  - name: Case {n}\n{bodies[n % len(bodies)]}" for n in range(CASES)))


def large_folder(workflows: list[Path], folder: Path) -> None:
    for n in range(WORKFLOWS):
        source, target = workflows[n % len(workflows)], folder / f"team-{n // 50}" / f"workflow-{n}.yaml"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        shutil.copy(source.with_suffix(".cases.yaml"), target.with_suffix(".cases.yaml"))


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        workflows = [with_suite(scenario, scratch) for scenario in SCENARIOS]
        print(f"start-up (--version): {seconds('--version') * 1000:.1f} ms")

        expenses, suite = scratch / "expense-claims.yaml", scratch / "large.cases.yaml"
        large_suite(expenses, suite)
        suite_time = seconds("run", expenses, "--suite", suite)
        print(f"{CASES:,} cases ({suite.stat().st_size / 1e6:.1f} MB), loaded and run: {suite_time:.2f} s")

        folder = scratch / "folder"
        large_folder(workflows, folder)
        check_time, run_time = seconds("check", folder), seconds("run", folder)
        cases = everypath("run", folder, "--no-coverage")[1]["summary"]["passed"]
        print(f"{WORKFLOWS:,} workflows with {cases:,} cases: check {check_time:.2f} s, run {run_time:.2f} s")
    return int(suite_time >= MAX_SUITE_SECONDS or check_time + run_time >= MAX_FOLDER_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
