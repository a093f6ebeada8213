"""Times `everypath requirements` beside markitdown on the corpus's PDFs, and alone on a PDF of 500 pages.

Needs a release build in $EVERYPATH, and `pip install 'markitdown[pdf]' reportlab`. markitdown is timed in this
process, after its imports; everypath is timed as a process for each file. Exits 1 if a bar is missed.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "checks"))

from common import BINARY, SHARED, everypath
from markitdown import MarkItDown  # type: ignore[import-not-found, unused-ignore]
from reportlab.pdfgen.canvas import Canvas  # type: ignore[import-untyped, import-not-found, unused-ignore]

RUNS = 3
PAGES, ROWS_PER_PAGE = 500, 16
MIN_SPEEDUP, MAX_SECONDS, MAX_MEGABYTES = 20, 3, 300

# A child's peak memory starts at that of its parent, so a small parent measures it.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(work: Callable[[], object], runs: int = RUNS) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def read(document: Path) -> None:
    subprocess.run([BINARY, "requirements", document, "--json"], stdout=subprocess.DEVNULL, check=True)


def write_long_pdf(path: Path) -> None:
    """One table of three columns, with three lines to a row, under a running header."""
    canvas = Canvas(str(path))
    for page in range(PAGES):
        canvas.setFont("Helvetica", 10)
        canvas.drawString(50, 810, f"Order handling, page {page + 1}")
        for x, name in ((50, "ID"), (120, "Requirement"), (490, "Owner")):
            canvas.drawString(x, 770, name)
        for row in range(ROWS_PER_PAGE):
            number, y = page * ROWS_PER_PAGE + row + 1, 748 - 44 * row
            canvas.drawString(50, y, f"FR-{number}")
            canvas.drawString(120, y, f"Where an order of class {number} is above the limit that was agreed with the")
            canvas.drawString(490, y, "Finance")
            canvas.drawString(120, y - 12, "customer, the system shall hold it until a credit controller has reviewed")
            canvas.drawString(120, y - 24, f"it, and shall tell the customer within {number % 9 + 2} working days.")
        canvas.showPage()
    canvas.save()


def beside_markitdown() -> bool:
    documents = sorted((SHARED / "corpus" / "documents").glob("*.pdf"))
    converter = MarkItDown()
    ours = seconds(lambda: list(map(read, documents)))
    theirs = seconds(lambda: list(map(converter.convert, documents)), runs=1)
    print(
        f"{len(documents)} PDFs: everypath {ours:.2f} s, markitdown {theirs:.2f} s, {theirs / ours:.0f} times as fast"
    )
    return theirs >= MIN_SPEEDUP * ours


def long_pdf() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.pdf"
        write_long_pdf(path)
        found = len(everypath("requirements", path)[1]["requirements"])
        taken = seconds(lambda: read(path))
        peak = json.loads(subprocess.check_output([sys.executable, "-c", PEAK, BINARY, "requirements", path, "--json"]))
    megabytes = peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    print(f"{PAGES} pages, {found} requirements: {taken:.2f} s, {megabytes:.0f} MB")
    return found == PAGES * ROWS_PER_PAGE and taken < MAX_SECONDS and megabytes < MAX_MEGABYTES


if __name__ == "__main__":
    sys.exit(0 if all([beside_markitdown(), long_pdf()]) else 1)
