"""Times `combine` beside PICT at n=3, on the models of corpus/nwise where PICT takes over a second.

$PICT_PYTHON is a Python 3.9 with `pypict` 0.3.0, and $EVERYPATH a release build. Times are CPU
seconds of the whole process.
"""

import csv
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "checks"))

from common import BINARY, SHARED

CORPUS = SHARED / "corpus" / "nwise"
CPU_LIMIT = 60
LEAST_SPEEDUP = 5
MOST_SECONDS, MOST_MEGABYTES = 5, 500


@dataclass
class Cost:
    seconds: float
    megabytes: float
    # None if it did not finish.
    rows: int | None


def measure(command: list[str | Path]) -> Cost:
    """The command prints a header and then a line for each row."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output)
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (CPU_LIMIT, CPU_LIMIT))
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        rows = len(output.readlines()) - 1 if status == 0 else None
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, rows)


def main() -> int:
    python = os.environ.get("PICT_PYTHON", "python3.9")
    with (CORPUS / "sizes.tsv").open() as file:
        sizes = list(csv.DictReader(file, delimiter="\t"))
    is_good = True
    print(f"{'model':20} {'rows':>5} {'s':>6} {'MB':>4}   {'PICT':>5} {'s':>6}  speedup")
    for name in (size["model"] for size in sizes if size["t"] == "3" and float(size["pict_cpu_s"]) > 1):
        ours = measure([BINARY, "combine", CORPUS / f"{name}.yaml", "--n", "3", "--template", "csv"])
        pict = measure([python, "-m", "pypict", CORPUS / f"{name}.pict", "/o:3"])
        speedup = pict.seconds / ours.seconds
        print(
            f"{name:20} {ours.rows or '-':>5} {ours.seconds:6.2f} {ours.megabytes:4.0f}   "
            f"{pict.rows or '-':>5} {pict.seconds:6.2f}  {'' if pict.rows else 'over '}{speedup:.1f}",
            flush=True,
        )
        is_good &= ours.rows is not None and speedup >= LEAST_SPEEDUP
        is_good &= ours.seconds < MOST_SECONDS and ours.megabytes < MOST_MEGABYTES
    return 0 if is_good else 1


if __name__ == "__main__":
    sys.exit(main())
