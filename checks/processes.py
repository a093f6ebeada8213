"""What the check and the benchmark of BPMN share: the real models."""

import shutil
import tempfile
from pathlib import Path

from common import SHARED

CORPUS = SHARED / "corpus" / "bpmn"


def models() -> list[Path]:
    return sorted(file for file in CORPUS.glob("*/*") if file.name.endswith((".bpmn", ".bpmn20.xml")))


def is_miwg(model: Path) -> bool:
    return "miwg" in model.parent.name


def copied(model: Path, scratch: Path) -> Path:
    """A copy that can have drafts beside it, with the files around it."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for file in model.parent.iterdir():
        shutil.copyfile(file, folder / file.name)
    return folder / model.name
