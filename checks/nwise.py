"""Checks `combine` on corpus/nwise: every feasible tuple covered, no constraint broken, and few rows.

It reads the PICT form of each model, and shares no code with everypath.
"""

import csv
import itertools
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from common import SHARED, everypath

CORPUS = SHARED / "corpus" / "nwise"
# For each strength, what the rows over the best published size average.
PINNED = {2: 1.01, 3: 1.08}

Pin = tuple[str, str]


@dataclass
class Model:
    values: dict[str, list[str]]
    # No row may have all the pins of one of these.
    forbidden: list[list[Pin]]


def read_model(path: Path) -> Model:
    model = Model({}, [])
    for line in path.read_text().splitlines():
        if line.startswith("["):
            pins = re.findall(r'\[(\w+)\] <> "(\w+)"', line)
            if len(pins) != len(line.split(" OR ")):
                raise ValueError(f"{path.name}: cannot read {line}")
            model.forbidden.append(pins)
        elif ":" in line:
            name, values = line.split(":")
            model.values[name] = [value.strip() for value in values.split(",")]
    return model


def is_feasible(domains: dict[str, set[str]], forbidden: list[list[Pin]]) -> bool:
    """Backtracking with unit propagation. It changes `domains`."""
    while True:
        possible = [pins for pins in forbidden if all(value in domains[name] for name, value in pins)]
        forbidden = [[(name, value) for name, value in pins if len(domains[name]) > 1] for pins in possible]
        if not forbidden:
            return True
        shortest = min(forbidden, key=len)
        if not shortest:
            return False
        name, value = shortest[0]
        if len(shortest) > 1:
            return any(is_feasible({**domains, name: rest}, forbidden) for rest in (domains[name] - {value}, {value}))
        domains[name] = domains[name] - {value}


def faults_of(model: Model, rows: list[dict[str, str]], strength: int) -> list[str]:
    faults = [
        f"{row} has a value that is no choice"
        for row in rows
        if any(row[name] not in values for name, values in model.values.items())
    ]
    faults += [
        f"a row has {pins}"
        for pins in model.forbidden
        if any(all(row[name] == value for name, value in pins) for row in rows)
    ]
    # For each parameter and value, the rows that have it, as bits.
    columns = [
        [((name, value), sum(1 << at for at, row in enumerate(rows) if row[name] == value)) for value in values]
        for name, values in model.values.items()
    ]
    constrained = {name for pins in model.forbidden for name, _ in pins}
    verdicts: dict[tuple[Pin, ...], bool] = {}

    def is_allowed(pins: tuple[Pin, ...]) -> bool:
        pins = tuple(pin for pin in pins if pin[0] in constrained)
        if pins not in verdicts:
            domains = {name: set(model.values[name]) for name in constrained} | {name: {value} for name, value in pins}
            verdicts[pins] = is_feasible(domains, model.forbidden)
        return verdicts[pins]

    for places in itertools.combinations(range(len(columns)), strength - 1):
        later = [cell for column in columns[places[-1] + 1 :] for cell in column]
        for start in itertools.product(*(columns[place] for place in places)):
            shared = -1
            for _, bits in start:
                shared &= bits
            missing = [(*(pin for pin, _ in start), last) for last, bits in later if not shared & bits]
            faults += [f"no row has {pins}" for pins in missing if is_allowed(pins)]
    return faults


def main() -> int:
    with (CORPUS / "sizes.tsv").open() as file:
        sizes = [size for size in csv.DictReader(file, delimiter="\t") if int(size["t"]) in PINNED]
    failures = []
    ratios: dict[int, list[float]] = {strength: [] for strength in PINNED}
    print(f"{'model':22} n  rows  PICT  best")
    for size in sizes:
        name, strength = size["model"], int(size["t"])
        _, answer = everypath("combine", CORPUS / f"{name}.yaml", "--n", size["t"])
        count = len(answer["rows"])
        print(f"{name:22} {strength} {count:5} {size['pict_rows']:>5} {size['best_published']:>5}", flush=True)
        faults = faults_of(read_model(CORPUS / f"{name}.pict"), answer["rows"], strength)
        if size["pict_rows"] and count > int(size["pict_rows"]):
            faults.append("more rows than PICT")
        if size["valid_pairs"] and answer["tuples"]["total"] != int(size["valid_pairs"]):
            faults.append(f"{answer['tuples']['total']} pairs counted, not {size['valid_pairs']}")
        failures += [f"{name}, n={strength}: {fault}" for fault in faults[:3]]
        if size["best_published"]:
            ratios[strength].append(count / int(size["best_published"]))
    for strength, pinned in PINNED.items():
        average = mean(ratios[strength])
        print(f"n={strength}: {average:.3f} times the best published size, over {len(ratios[strength])} models")
        if round(average, 2) != pinned:
            failures.append(f"n={strength}: the average is not {pinned}")
    print("\n".join(failures) or "Every feasible tuple is covered, and no constraint is broken.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
