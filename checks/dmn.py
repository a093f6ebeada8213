"""Runs the DMN conformance cases in corpus/dmn-tck.

All of level 2 must pass, and those of level 3 that need only tables. The rest must pass or be refused.
"""

import csv
import json
import math
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from common import SHARED, are_as_pinned, everypath

TCK = SHARED / "corpus" / "dmn-tck"
XSI = "{http://www.w3.org/2001/XMLSchema-instance}"


def value_of(element: ElementTree.Element) -> Any:
    if (items := element.find("{*}list")) is not None:
        return [value_of(item) for item in items]
    if components := element.findall("{*}component"):
        return {component.get("name"): value_of(component) for component in components}
    value = element.find("{*}value")
    if value is None or value.get(XSI + "nil") == "true":
        return None
    text, kind = value.text or "", value.get(XSI + "type", "")
    if kind == "xsd:boolean":
        return text == "true"
    return float(text) if kind in ("xsd:decimal", "xsd:double") else text


def alike(found: Any, expected: Any) -> bool:
    """Numbers are compared to 8 places, as the conformance kit's own runners do."""
    if isinstance(expected, dict):
        same_keys = isinstance(found, dict) and found.keys() == expected.keys()
        return same_keys and all(alike(found[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return isinstance(found, list) and len(found) == len(expected) and all(map(alike, found, expected))
    if isinstance(expected, float):
        return type(found) in (int, float) and math.isclose(found, expected, abs_tol=1e-8)
    return type(found) is type(expected) and bool(found == expected)


def verdicts(tests: Path, suite: Path) -> list[str]:
    """`passed`, `refused` or `wrong` for each case of one file."""
    root = ElementTree.parse(tests).getroot()
    cases = root.findall("{*}testCase")
    inputs = [{node.get("name"): value_of(node) for node in case.findall("{*}inputNode")} for case in cases]
    written = [{"name": f"case {number}", "input": given} for number, given in enumerate(inputs, 1)]
    suite.write_text(json.dumps({"format": 1, "cases": written}))
    status, answer = everypath("run", tests.parent / root.findtext("{*}modelName", ""), "--suite", suite)
    if status == 2:
        print(f"refused: {tests.name}: {json.dumps(answer)[:300]}")
        return ["refused"] * len(cases)
    return [verdict(tests, case, ran) for case, ran in zip(cases, answer["cases"], strict=True)]


def verdict(tests: Path, case: ElementTree.Element, ran: Any) -> str:
    if ran["result"] == "error":
        print(f"refused: {tests.name}, {ran['case']['name']}: {json.dumps({**ran, 'case': None})[:400]}")
        return "refused"
    results = case.findall("{*}resultNode")
    expected = {node.get("name"): value_of(value) for node in results for value in node.findall("{*}expected")}
    found = {name: (ran["output"] or {}).get(name) for name in expected}
    if ran["status"] == "success" and alike(found, expected):
        return "passed"
    print(f"wrong: {tests.name}, {ran['case']['name']}: expected {expected}, got {found}")
    return "wrong"


def main() -> int:
    groups: dict[str, Counter[str]] = {}
    with (TCK / "INDEX.tsv").open() as index, tempfile.TemporaryDirectory() as folder:
        for row in csv.DictReader(index, delimiter="\t"):
            level_3 = "level 3, other" if row["other_constructs"] else "level 3, only tables"
            counts = groups.setdefault("level 2" if "level-2" in row["dir"] else level_3, Counter())
            for tests in sorted((TCK / row["dir"]).glob("*.xml")):
                counts.update(verdicts(tests, Path(folder) / "suite.yaml"))
    for group, counts in groups.items():
        print(
            f"{group}: {counts['passed']} of {counts.total()} pass,",
            f"{counts['refused']} refused, {counts['wrong']} wrong",
        )
    return int(not are_as_pinned(sum(groups.values(), Counter()), {"passed": 167}))


if __name__ == "__main__":
    sys.exit(main())
