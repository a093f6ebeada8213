"""Uses the review page in headless Chromium, as a reviewer would. Needs `pip install playwright`, and no corpus."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from common import ROOT, everypath
from page import chromium, served
from playwright.sync_api import Browser, Locator, Page, expect

EXAMPLE = ROOT / "fixtures" / "example"
MARKUP = "<img src=x onerror=alert(1)>"


def button(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("button", name=name, exact=True)


def suite(workflow: Path) -> list[Any]:
    return list(everypath("run", workflow)[1]["cases"])


@contextmanager
def reviewing(page: Page, workflow: Path, document: Path = EXAMPLE / "brd.docx") -> Iterator[None]:
    """Uploads a document and generates from it."""
    with served(workflow) as address:
        page.goto(address)
        button(page, "Generate drafts").click()
        page.locator("input[type=file]").set_input_files(document)
        expect(page.get_by_label(document.name)).to_be_checked()
        button(page.locator("dialog"), "Generate").click()
        expect(page.locator("#toast")).to_contain_text("drafts written")
        expect(page.locator("dialog")).to_be_hidden()
        yield
        page.goto("about:blank")


def choose_an_order(page: Page) -> str:
    """Goes to a draft that passes and places an order, and gives its name."""
    page.get_by_label("State").select_option("passes")
    page.get_by_label("Requirement or origin").select_option("BR-4")
    expect(page.locator("#verdict")).to_contain_text("passes")
    return page.get_by_label("The case's name").input_value()


def a_removed_mock_blocks_saving_until_it_is_mended(page: Page, workflow: Path) -> None:
    with reviewing(page, workflow):
        name = choose_an_order(page)
        node, step = page.locator(".node[data-node=order]"), page.locator(".step[data-key=order]")
        expect(node).to_have_class(re.compile("mocked"))
        node.click()
        button(step, "No mock").click()
        expect(step).to_contain_text("has no mock")
        expect(node).to_have_class(re.compile("conflict"))
        expect(button(page, "Accept")).to_be_disabled()
        page.keyboard.press("a")
        expect(page.locator("#toast")).to_contain_text("in error")
        assert not workflow.with_suffix(".cases.yaml").exists()

        button(step, "Mock").click()
        expect(step.get_by_label("number")).to_have_value("PO-1001")
        page.get_by_label("The case's name").fill(f"{name}, mended")
        button(page, "Accept").click()
        expect(page.locator("#toast")).to_contain_text("Accepted")
        page.get_by_role("button", name="Suite").first.click()
        expect(page.locator(".entry")).to_contain_text(f"{name}, mended")
    assert [(it["case"]["name"], it["result"]) for it in suite(workflow)] == [(f"{name}, mended", "passed")]


def a_conflict_comes_first_and_is_settled_and_undone_from_the_keyboard(page: Page, workflow: Path) -> None:
    with reviewing(page, workflow):
        expect(page.locator(".entry").first).to_contain_text("conflict")
        expect(page.locator("#detail")).to_contain_text("brd.docx, paragraph")
        page.keyboard.press("w")
        expect(page.locator("#toast")).to_contain_text("known failure")
        assert "BR-4" in suite(workflow)[0]["case"]["known_failure"]
        page.keyboard.press("u")
        expect(page.locator("#toast")).to_contain_text("Undid")
        expect(page.locator("#verdict")).to_contain_text("conflict")
        page.keyboard.press("m")
        page.get_by_label("Rules").fill("IF amount > 10000 THEN needs nobody")
        button(page, "Save and draft again").click()
        expect(page.locator("dialog [role=alert]")).to_contain_text("nobody")
        page.get_by_label("Rules").fill("IF amount > 10000 THEN needs cfo before order")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#toast")).to_contain_text("BR-4 is corrected")
        expect(page.locator("#list")).not_to_contain_text("conflict")


def a_case_is_written_from_blank(page: Page, workflow: Path) -> None:
    with served(workflow) as address:
        page.goto(address)
        button(page, "Write a case").click()
        expect(page.get_by_label("amount")).to_have_attribute("aria-invalid", "true")
        page.get_by_label("amount").press_sequentially("120.50")
        page.get_by_label("approved supplier").select_option("true")
        button(page, "Show").click()
        page.get_by_label("number").fill("PO-7")
        button(page, "YAML").click()
        expect(page.get_by_label("The case as YAML")).to_have_value(re.compile("PO-7"))
        button(page, "Accept").click()
        expect(page.locator("#detail")).to_contain_text("All reviewed")
    [saved] = suite(workflow)
    assert (saved["case"]["input"]["amount"], saved["output"]) == (120.5, {"order_number": "PO-7"})


def a_change_on_disk_is_shown_and_an_edit_outlives_it(page: Page, workflow: Path) -> None:
    with reviewing(page, workflow):
        choose_an_order(page)
        page.get_by_label("The case's name").fill("My edit")
        workflow.write_text(workflow.read_text().replace("CFO approval", "Finance approval"))
        expect(page.locator("#verdict")).to_contain_text("purchase.yaml has changed since this run")
        button(page, "Accept").click()
        expect(page.locator("#toast")).to_contain_text("nothing was written")
        button(page, "Reload").click()
        expect(page.locator(".node[data-node=cfo]")).to_contain_text("Finance approval")
        button(page, "Accept").click()
        expect(page.locator("#toast")).to_contain_text("My edit")


def markup_stays_text(page: Page, workflow: Path) -> None:
    text = workflow.read_text()
    for plain in ("Purchase request", "Place the order", "PO-1001", "Request total in US dollars"):
        text = text.replace(plain, f"'{MARKUP}'")
    workflow.write_text(text)
    document = workflow.with_name("sow.txt")
    document.write_text(f"R-1 The page shall show {MARKUP} quickly.\n")
    with reviewing(page, workflow, document):
        page.locator(".node[data-node=order]").click()
        expect(page.locator(".step[data-key=order]")).to_contain_text(MARKUP)
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.locator("img")).to_have_count(0)
        page.get_by_role("button", name="Accept all").click()
        expect(page.locator("#toast")).to_contain_text("Accepted")
        page.keyboard.press("3")
        expect(page.locator(".quote")).to_contain_text(MARKUP)
        expect(page.locator("img")).to_have_count(0)
    everypath("report", workflow, "--out", report := workflow.with_name("report.html"))
    page.goto(report.as_uri())
    expect(page.locator("#requirements")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


CHECKS: list[Callable[[Page, Path], None]] = [
    a_removed_mock_blocks_saving_until_it_is_mended,
    a_conflict_comes_first_and_is_settled_and_undone_from_the_keyboard,
    a_case_is_written_from_blank,
    a_change_on_disk_is_shown_and_an_edit_outlives_it,
    markup_stays_text,
]


def run(check: Callable[[Page, Path], None], browser: Browser) -> None:
    """On a fresh copy of the example. An exception in the page's script fails it."""
    crashes: list[Exception] = []
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page, tempfile.TemporaryDirectory() as folder:
        page.on("pageerror", lambda error: crashes.append(error))
        try:
            check(page, Path(shutil.copy(EXAMPLE / "purchase.yaml", folder)))
        finally:
            assert not crashes, crashes


def main() -> None:
    expect.set_options(timeout=20_000)
    with chromium() as browser:
        for check in CHECKS:
            run(check, browser)
            print("ok ", check.__name__.replace("_", " "))


if __name__ == "__main__":
    main()
