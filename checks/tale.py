"""Fills the four real Tale automations and a generated one with 30 branch points, exports each, and reads it back."""

import difflib
import shutil
import sys
import tempfile
from pathlib import Path

from common import SHARED, everypath

FEASIBLE_PATHS = {"answer-questions.yml": 2, "notify-reviewer.yml": 2}
BRANCH_POINTS = 30


def generated() -> str:
    """Conditions on the input, on a connector and on a transform, with else-branches and survived failures."""
    fields, nodes = [], []
    for at in range(BRANCH_POINTS // 5):
        fields += [f"    amount{at}: {{ type: number }}", f"    tier{at}: {{ enum: [basic, gold, staff] }}"]
        nodes += [
            f"  - {{ id: look{at}, type: crm.get, onError: continue }}",
            f"  - {{ id: sum{at}, type: transform, input: {{ n: '{{{{ input.amount{at} }}}}' }},"
            f" code: 'return {{ large: input.n * 2 > {1000 + at} }}' }}",
            f"  - {{ id: large{at}, type: mail.send, when: nodes.sum{at}.output.large }}",
            f"  - {{ id: gold{at}, type: mail.send, elseOf: large{at}, when: input.tier{at} === 'gold' }}",
            f"  - {{ id: risky{at}, type: task.create, when: 'nodes.look{at}.output?.score >= {at + 70}' }}",
            f"  - {{ id: tag{at}, type: task.tag, input: '{{{{ nodes.risky{at}.output }}}}',"
            f" when: input.amount{at} < 0 || input.tier{at}.startsWith('st') }}",
        ]
    required = ", ".join(field.split(":")[0].strip() for field in fields)
    inputs = ["inputs:", "  type: object", f"  required: [{required}]", "  properties:", *fields]
    return "\n".join(["version: 1", "name: wide", *inputs, "nodes:", *nodes, ""])


def check(file: Path) -> list[str]:
    """Prints the figures of one automation, and gives what is wrong."""
    faults = []
    own = everypath("run", file)[1]["cases"]
    waiting = {case["case"]["name"] for case in own if "stand-in" in str(case["problems"])}
    faults += [
        f"its test {case['case']['name']!r} does not pass"
        for case in own
        if case["result"] != ("error" if case["case"]["name"] in waiting else "passed")
    ]
    if file.name in FEASIBLE_PATHS:
        feasible = sum(path["state"] != "infeasible" for path in everypath("paths", file)[1]["paths"])
        faults += [f"it has {feasible} feasible paths"] * (feasible != FEASIBLE_PATHS[file.name])

    everypath("generate", file)
    everypath("accept", file, "--all")
    everypath("export", file, "--to", "tale", "--out", file.parent / "out")
    exported = file.parent / "out" / file.name
    changes = difflib.SequenceMatcher(None, file.read_text().splitlines(), exported.read_text().splitlines(), False)
    faults += ["the export changes a line"] * any(tag not in ("equal", "insert") for tag, *_ in changes.get_opcodes())

    run = everypath("run", exported)[1]
    results = [case["result"] for case in run["cases"] if case["case"]["name"] not in waiting]
    branches = run["coverage"]["branches"]
    faults += ["an exported test does not pass"] * any(result != "passed" for result in results)
    faults += ["a branch is uncovered or unknown"] * bool(branches["uncovered"] + branches["unknown"])
    print(
        f"{file.name:24} own tests: {len(own) - len(waiting)} pass, {len(waiting)} need a stand-in;"
        f" {len(run['cases']) - len(own)} added; branches: {branches['covered']} of {branches['total']} covered,"
        f" {branches['infeasible']} infeasible"
    )
    return [f"{file.name}: {fault}" for fault in faults]


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for source in (SHARED / "corpus" / "tale").glob("*.yml"):
            shutil.copyfile(source, folder / source.name)
        (folder / "wide.yml").write_text(generated())
        faults = [fault for file in sorted(folder.glob("*.yml")) for fault in check(file)]
    print("\n".join(faults) or "all within the bar")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
