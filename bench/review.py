"""Times the review page with 1,000 drafts in headless Chromium: opening it, an edit, and accepting a draft.

Needs a release build in $EVERYPATH, and `pip install playwright`. Each time is the median of several, by the browser's
clock, until the page shows the answer. Exits 1 if a bar is missed.
"""

import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "checks"))

from common import ROOT, everypath
from page import chromium, served

SCENARIO = ROOT / "fixtures" / "scenarios" / "expense-claims"
DRAFTS = 1_000
MAX_OPEN_MS, MAX_EDIT_MS = 1_000, 50

UNTIL = """
window.until = (holds) => new Promise((done) => {
  const observer = new MutationObserver(() => {
    if (!holds()) return;
    observer.disconnect();
    document.body.getBoundingClientRect();
    done(performance.now());
  });
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
});
window.opened = until(() => [".entry", ".step", ".node.lit"].every((part) => document.querySelector(part)));
"""
EDIT = """async (text) => {
  const field = document.querySelector("[aria-label=amount]");
  const before = field.ariaInvalid;
  const start = performance.now();
  field.value = text;
  field.dispatchEvent(new Event("input"));
  return (await until(() => field.ariaInvalid !== before)) - start;
}"""
ACCEPT = """async () => {
  const chosen = () => document.querySelector(".sheet").dataset.key;
  const [before, start] = [chosen(), performance.now()];
  document.querySelector(".actions .primary").click();
  return (await until(() => chosen() !== before && document.body.ariaBusy === "false")) - start;
}"""


def with_many_drafts(folder: Path) -> Path:
    """A scenario with its rules, and its own drafts over and over under other ids."""
    workflow = Path(shutil.copy(SCENARIO / "correct.yaml", folder))
    shutil.copy(SCENARIO / "right.rules.yaml", workflow.with_suffix(".rules.yaml"))
    everypath("generate", workflow, "--requirements", shutil.copy(SCENARIO / "brd.md", folder))
    drafts = workflow.with_suffix(".drafts.yaml")
    head, *own = re.split(r"^  - id: .*\n", drafts.read_text(), flags=re.MULTILINE)
    drafts.write_text(head + "".join(f"  - id: d{at}\n{own[at % len(own)]}" for at in range(DRAFTS)))
    assert len(everypath("review", workflow)[1]["drafts"]) == DRAFTS
    return workflow


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        workflow, openings = with_many_drafts(Path(folder)), []
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.add_init_script(UNTIL)
        for _ in range(5):
            with served(workflow) as address:
                page.goto(address)
                openings.append(page.evaluate("opened"))
        with served(workflow) as address:
            page.goto(address)
            page.wait_for_selector(".quote")
            accept = statistics.median(page.evaluate(ACCEPT) for _ in range(5))
            edits = [page.evaluate(EDIT, text) for text in ["-1", "120.5"] * 25]
    opening, edit = statistics.median(openings), statistics.median(edits)
    print(f"opening the page with {DRAFTS:,} drafts: {opening:.0f} ms (bar {MAX_OPEN_MS:,})")
    print(f"an edit, validated, run and drawn: {edit:.1f} ms, slowest {max(edits):.1f} (bar {MAX_EDIT_MS})")
    print(f"accepting a draft, until the next is shown: {accept:.0f} ms")
    return int(opening >= MAX_OPEN_MS or edit >= MAX_EDIT_MS)


if __name__ == "__main__":
    sys.exit(main())
