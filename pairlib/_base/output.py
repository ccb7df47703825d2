"""What everything that pairlib writes has in common."""

import json
import os
import re
import uuid
from pathlib import Path
from typing import Any

import numpy as np


def plain(content: Any) -> Any:
    """Return content as strict JSON holds it: arrays become lists, and NaN and infinity None."""
    return json.loads(json.dumps(content, default=_listed), parse_constant=lambda _: None)


def _listed(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. A signed number is safe."""
    is_number = re.fullmatch(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text)
    return f"'{text}" if re.match(r"\s*[=+\-@]|[\t\r]", text) and not is_number else text


def signed(value: float, places: int = 2) -> str:
    """A slope or a power, with a true minus sign and no negative zero."""
    return f"{value:z.{places}f}".replace("-", "−")


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a full disk or a crash leaves the old one as it was."""
    path = path.resolve()  # A link keeps pointing at the file.
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
