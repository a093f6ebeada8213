"""Runs the vendor's tests, round-trips the reference's usage example, and fills 12 real processes."""

import json
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from common import ROOT, SHARED, everypath

CORPUS = SHARED / "corpus" / "workflowgen"


def imported(process: Path, tests: Path) -> list[str]:
    """The result of each test."""
    everypath("import", process, tests)
    everypath("accept", process, "--all")
    return [case["result"] for case in everypath("run", process)[1]["cases"]]


def exported(process: Path) -> Path:
    folder = process.with_suffix(".out")
    everypath("export", process, "--to", "workflowgen", "--out", folder)
    return folder / "tests.json"


def copy(source: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copyfile(source, folder / source.name))


def load(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8-sig"))


def vendors_tests(folder: Path) -> bool:
    process = copy(CORPUS / "INVESTMENT_APP_TEMPLATEv1.xml", folder)
    results = imported(process, CORPUS / "tests.json")
    unchanged = load(exported(process)) == load(CORPUS / "tests.json")
    drafts = everypath("generate", process)[1]["drafts"]
    totals = sorted(draft["case"]["mocks"]["INITIATES"]["output"]["INVESTMENTS_TOTAL"] for draft in drafts)
    print(f"the vendor's tests: {results}; exported unchanged: {unchanged}; totals then drafted: {totals}")
    return results == ["passed"] * 4 and unchanged and 15000 in totals


def usage_example(folder: Path) -> bool:
    page = (SHARED / "reference" / "workflowgen-test-file.txt").read_text()
    tests, sub_request = re.findall(r"```json(.*?)```", page.split("## **Usage example**")[1], re.DOTALL)[:2]
    process, inside = copy(ROOT / "fixtures" / "workflowgen" / "parent.xml", folder), "Resource/Process/Test"
    (folder / inside).mkdir(parents=True)
    (folder / inside / "subprocessjson.json").write_text(sub_request)
    (folder / "tests.json").write_text(tests)
    results, file = imported(process, folder / "tests.json"), exported(process)
    unchanged = load(file) == json.loads(tests)
    unchanged &= load(file.parent / inside / "subprocessjson.json") == json.loads(sub_request)
    print(f"the usage example: {results}; exported unchanged: {unchanged}")
    return results == ["passed"] * 4 and unchanged


def filled(source: Path, folder: Path) -> bool:
    process = copy(source, folder)
    started = time.perf_counter()
    drafts = everypath("generate", process)[1]["drafts"]
    seconds = time.perf_counter() - started
    everypath("accept", process, "--all")
    branches = everypath("run", process)[1]["coverage"]["branches"]
    results = imported(copy(source, folder / "again"), exported(process))
    print(
        f"{source.name:40} {len(drafts):3} cases in {seconds:.2f} s; branches: {branches['covered']} of"
        f" {branches['total']} covered; {results.count('passed')} pass when read back"
    )
    return branches["uncovered"] + branches["unknown"] == 0 and results == ["passed"] * len(drafts)


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        good = [vendors_tests(folder / "vendor"), usage_example(folder / "usage")]
        good += [filled(source, folder / "filled") for source in sorted(CORPUS.glob("*.xml"))]
    return not all(good)


if __name__ == "__main__":
    sys.exit(main())
