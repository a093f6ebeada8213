"""Compares the paths of each scenario workflow with those that the brute-force oracle finds.

The feasible paths must be the same, and `generate --cover paths`, `accept --all` and `run` must take them all.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from common import ROOT, SHARED, everypath

STATUS_OF_OUTCOME = {"withdrawn": "cancelled"}
STATUSES = {"failed", "approved", "auto_approved", "rejected", "timed_out", "withdrawn"}


def oracle_paths(workflow: Path) -> list[Any]:
    done = subprocess.run([sys.executable, SHARED / "oracles" / "native.py", workflow], capture_output=True, check=True)
    return list(json.loads(done.stdout)["paths"])


def node_lists(paths: list[Any]) -> Counter[tuple[str, ...]]:
    return Counter(tuple(path["nodes"]) for path in paths)


def expected_trace(path: Any, decisions: set[str]) -> tuple[tuple[str, str], ...]:
    """Each node of an oracle's path, with the status that its outcome gives it."""
    outcomes = [tuple(outcome.split("=", 1)) for outcome in path["outcomes"]]
    trace = []
    for node in path["nodes"]:
        outcome = outcomes.pop(0)[1] if outcomes and outcomes[0][0] == node else "success"
        is_status = node not in decisions and outcome in STATUSES
        trace.append((node, STATUS_OF_OUTCOME.get(outcome, outcome) if is_status else "success"))
    return tuple(trace)


def faults_of(source: Path, folder: Path) -> tuple[int, list[str]]:
    """How many paths the oracle finds, and how we differ."""
    workflow = Path(shutil.copy(source, folder / f"{source.parent.name}-{source.name}"))
    expected = oracle_paths(workflow)
    _, listing = everypath("paths", workflow)
    feasible = [path for path in listing["paths"] if path["state"] != "infeasible"]
    everypath("generate", workflow, "--cover", "paths")
    everypath("accept", workflow, "--all")
    status, ran = everypath("run", workflow)
    _, after = everypath("paths", workflow)
    _, again = everypath("generate", workflow, "--cover", "paths")
    decisions = {node["id"] for node in yaml.safe_load(workflow.read_text())["nodes"] if node["type"] == "decision"}
    traces = Counter(tuple((visit["node"], visit["status"]) for visit in case["trace"]) for case in ran["cases"])
    facts = {
        "the listing is incomplete": listing["complete"],
        "a path is unknown": all(path["state"] == "untested" for path in feasible),
        "the feasible paths differ": node_lists(feasible) == node_lists(expected),
        "the accepted cases do not pass": status == 0,
        "the cases take other paths": traces == Counter(expected_trace(path, decisions) for path in expected),
        "a path is still untested": all(path["state"] != "untested" for path in after["paths"]),
        "a second `generate` drafts more": not again["drafts"],
    }
    return len(expected), [fault for fault, holds in facts.items() if not holds]


def main() -> int:
    folders = {
        folder.name: folder for home in (ROOT / "fixtures", SHARED) for folder in (home / "scenarios").glob("*/")
    }
    workflows = [folders[name] / file for name in sorted(folders) for file in ("correct.yaml", "faulty.yaml")]
    agreeing = 0
    with tempfile.TemporaryDirectory() as folder:
        for workflow in workflows:
            count, faults = faults_of(workflow, Path(folder))
            print(f"{workflow.parent.name}/{workflow.name}: {count} paths; {'; '.join(faults) or 'all agree'}")
            agreeing += not faults
    print(f"{agreeing} of {len(workflows)} workflows agree with the oracle")
    return int(agreeing < len(workflows) or not workflows)


if __name__ == "__main__":
    sys.exit(main())
