"""Times listing paths beside Z3, filling large workflows, and how time and memory grow with size.

Each of our figures is of a whole process, the best of a few. Exits 1 if a bar is missed.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workloads
import z3  # type: ignore[import-untyped]
from common import BINARY, ROOT

ROUNDS = 5


def measured(command: str, workflow: Path, *options: str, rounds: int = ROUNDS) -> tuple[float, float]:
    """Seconds and megabytes. GNU time gives the memory, since a child of Python starts at Python's size."""
    arguments: list[str | Path] = [BINARY, command, workflow, *options]

    def once(*prefix: str) -> tuple[float, str]:
        workflow.with_suffix(".drafts.yaml").unlink(missing_ok=True)
        started = time.perf_counter()
        done = subprocess.run([*prefix, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        return time.perf_counter() - started, done.stderr.decode()

    return min(once()[0] for _ in range(rounds)), int(once("time", "-f", "%M")[1].split()[-1]) / 1024


def z3_paths(count: int) -> float:
    """Every path of `count` thresholds by push and pop, with a model for each."""
    started, solver = time.perf_counter(), z3.Solver()
    fields = [z3.Int(f"x{at}") for at in range(count)]
    sides = [(field > 100 * (at + 1), field <= 100 * (at + 1)) for at, field in enumerate(fields)]
    solver.add([field >= 0 for field in fields])

    def walk(depth: int) -> None:
        if depth == count:
            model = solver.model()
            _ = [model[field].as_long() for field in fields]
            return
        for side in sides[depth]:
            solver.push()
            solver.add(side)
            if solver.check() == z3.sat:
                walk(depth + 1)
            solver.pop()

    walk(0)
    return time.perf_counter() - started


def report(what: str, figure: tuple[float, float], met: bool, note: str = "") -> bool:
    print(f"{what:58} {figure[0] * 1000:7.0f} ms {figure[1]:5.0f} MB  {note}{'' if met else '  MISSED'}")
    return met


def growth(what: str, small: Path, large: Path, *options: str) -> list[bool]:
    before, after = measured("generate", small, *options), measured("generate", large, *options, rounds=2)
    times = [after[0] / before[0], after[1] / before[1]]
    return [
        report(f"generate, {what}", before, before[0] < 1 and before[1] < 200),
        report("  ten times as many", after, max(times) <= 15, f"{times[0]:.1f} and {times[1]:.1f} times"),
    ]


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours, theirs = measured("paths", workloads.thresholds(folder, 12), "--json"), min(z3_paths(12) for _ in "abc")
        note = f"Z3 {theirs * 1000:.0f} ms, {theirs / ours[0]:.0f} times as long"
        results = [report("paths --json, 4,096 paths with witnesses", ours, theirs / ours[0] >= 20, note)]
        for scenario in sorted((ROOT / "fixtures" / "scenarios").iterdir()):
            figure = measured("generate", Path(shutil.copy(scenario / "correct.yaml", folder)))
            results.append(report(f"generate, {scenario.name}", figure, figure[0] < 0.1 and figure[1] < 50))
        chains = [workloads.thresholds(folder, count) for count in (500, 5000)]
        tables = [workloads.table(folder, count) for count in (1000, 10000)]
        results += growth("1,000 nodes and 2^500 paths, branches", chains[0], chains[1], "--cover", "branches")
        results += growth("the same, with boundaries", chains[0], chains[1])
        results += growth("a table of 1,000 rules, a case for each", tables[0], tables[1], "--cover", "rules")
        results += growth("the same, with boundaries", tables[0], tables[1])
        results.append(report("paths --json, 2^500 paths", measured("paths", chains[0], "--json"), True))
        for workflow in [folder / "correct.yaml", chains[0], tables[0]]:
            for command in ["generate"], ["accept", "--all"]:
                subprocess.run([BINARY, command[0], workflow, *command[1:]], stdout=subprocess.DEVNULL, check=False)
            for name, *options in ["run"], ["check"], ["mutate"], ["report", "--out", str(folder / "report.html")]:
                report(f"{name}, {workflow.stem}", measured(name, workflow, *options, rounds=1), True)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
