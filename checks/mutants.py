"""Scores generated suites on mutants: branches alone, the default, and with `--cover mutants`.

It also applies each planted defect of the scenarios alone, and checks that the default suite notices.
By default it takes every fourth workflow of the corpora; `--all` takes them all.
"""

import re
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import SHARED, everypath

SUITES = {"branches": ["--cover", "branches"], "default": [], "mutants": ["--cover", "mutants"]}


def scores(workflow: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, cover in SUITES.items():
        # The suite for mutants grows out of the default one.
        suite = workflow.with_name(f"{workflow.name}.{'branches' if name == 'branches' else 'default'}.cases.yaml")
        if everypath("generate", workflow, "--suite", suite, *cover)[0] == 2:
            break
        everypath("accept", workflow, "--suite", suite, "--all")
        answer = everypath("mutate", workflow, "--suite", suite)[1]
        mutants = answer["mutants"]
        counts[f"{name} killed"] += mutants["killed"]
        counts[f"{name} of"] += mutants["total"] - mutants["equivalent"]
        counts[f"{name} cases"] += answer["cases"]
    return counts


def meets(title: str, workflows: list[Path], default: float, mutants: float) -> bool:
    with ThreadPoolExecutor(2) as pool:
        counts: Counter[str] = sum(pool.map(scores, workflows), Counter())
    share = {name: 100 * counts[f"{name} killed"] / counts[f"{name} of"] for name in SUITES}
    figures = [
        f"{name} {share[name]:.1f}% of {counts[f'{name} of']} ({counts[f'{name} cases']} cases)" for name in SUITES
    ]
    print(f"{title}, {len(workflows)} workflows: {', '.join(figures)}")
    return share["default"] >= default and share["mutants"] >= mutants


def notices_each_defect(correct: Path) -> bool:
    """Each node that differs in `faulty.yaml` is one defect, or two where its lines can be changed one by one."""
    right, wrong = (
        re.split(r"(?m)^(?=  - )", correct.with_name(name).read_text()) for name in [correct.name, "faulty.yaml"]
    )
    defects: list[list[str]] = []
    for at, (node, faulty) in enumerate(zip(right, wrong, strict=True)):
        lines, other = node.splitlines(True), faulty.splitlines(True)
        if sorted(lines) == sorted(other) or len(lines) != len(other):
            versions = [faulty]
        else:
            versions = ["".join([*lines[:line], other[line], *lines[line + 1 :]]) for line in range(len(lines))]
        defects += [[*right[:at], version, *right[at + 1 :]] for version in versions if version != node]
    suite, defective = correct.with_name("defects.cases.yaml"), correct.with_name("defective.yaml")
    everypath("generate", correct, "--suite", suite)
    everypath("accept", correct, "--suite", suite, "--all")
    noticed = 0
    for defect in defects:
        defective.write_text("".join(defect))
        noticed += everypath("run", defective, "--suite", suite)[0] == 1
    print(f"{correct.parent.name}: the default suite fails on {noticed} of {len(defects)} defects")
    return noticed == len(defects)


def main() -> int:
    every = 1 if "--all" in sys.argv else 4
    with tempfile.TemporaryDirectory() as scratch:

        def copied(folder: str, pattern: str) -> list[Path]:
            copy = shutil.copytree(SHARED / folder, Path(scratch) / folder, copy_function=shutil.copyfile)
            for each in [copy, *copy.rglob("*/")]:
                each.chmod(0o755)
            return sorted(copy.rglob(pattern))

        scenarios = copied("scenarios", "correct.yaml")
        results = [notices_each_defect(scenario) for scenario in scenarios]
        results += [meets("scenarios", scenarios, 95, 100)]
        results += [meets("Step Functions", copied("corpus/stepfunctions", "*.asl.*")[::every], 90, 98)]
        results += [meets("BPMN", copied("corpus/bpmn", "*.bpmn*")[::every], 90, 98)]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
