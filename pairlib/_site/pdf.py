"""The built book as one PDF, printed by Chromium so that the maths is MathJax's."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from pairlib._runs.folder import output_folder
from pairlib._site.build import render, staged_sources

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")


def find_browser() -> str:
    chosen = os.environ.get("PAIRLIB_BROWSER")
    for name in [chosen] if chosen else _BROWSERS:
        if path := shutil.which(name):
            return path
    raise ValueError(
        "The PDF needs Chromium or Chrome. Install one, or give its path in PAIRLIB_BROWSER."
    )


def write_pdf(out: Path) -> None:
    """Print the book that was last built in ``out`` to ``out/book.pdf``."""
    browser, source = find_browser(), staged_sources(out)
    if not source.is_dir():
        raise ValueError(f"There is no built book in {out}. Run `pairlib build` first.")
    with output_folder(out) as folder, tempfile.TemporaryDirectory() as scratch:
        folder.claim(["book.pdf"])
        single = render(source, "singlehtml")
        # The single page is written beside the root page, but refers to its assets from the top.
        page = shutil.copy(single / "book" / "index.html", single / "whole.html")
        printed = Path(scratch, "book.pdf")
        command = [browser, "--headless", "--disable-gpu", f"--user-data-dir={scratch}/profile"]
        command += ["--no-first-run", "--disable-background-networking", "--disable-sync"]
        command += ["--disable-component-update", "--disable-quic", "--no-pdf-header-footer"]
        command += ["--generate-pdf-document-outline", "--virtual-time-budget=120000"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium's sandbox refuses root.
            command.append("--no-sandbox")
        command += [f"--print-to-pdf={printed}", Path(page).as_uri()]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if not printed.is_file():
            raise ValueError(f"{browser} wrote no PDF:\n{done.stderr[-2000:]}")
        folder.write("book.pdf", printed.read_bytes())
    print(f"The PDF is at {out / 'book.pdf'}")
