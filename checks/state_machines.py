"""What the check and the benchmark of Step Functions share: the real machines."""

import shutil
import tempfile
from pathlib import Path

from common import SHARED

CORPUS = SHARED / "corpus"


def copied(machine: Path, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    return Path(shutil.copyfile(machine, folder / machine.name))


def machines() -> list[Path]:
    return sorted((CORPUS / "stepfunctions").glob("*.asl.*"))
