"""Opens the review page of a workflow in headless Chromium: the one in $CHROMIUM or on the path, else Playwright's."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import BINARY
from playwright.sync_api import Browser, sync_playwright


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))


@contextmanager
def served(workflow: Path, *arguments: str | Path) -> Iterator[str]:
    """The page's address."""
    command: list[str | Path] = [BINARY, "review", workflow, "--web", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
