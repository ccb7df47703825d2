"""Every page of the built book, opened from file:// in headless Chromium."""

import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
import yaml
from playwright.sync_api import sync_playwright

from pairlib._site.build import staged_sources
from pairlib._site.pdf import find_browser, write_pdf

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
HTML = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
# Jupyter Book declares this twice on every page, to no effect.
HARMLESS = "'THEBE_JS_URL' has already been declared"

# An unknown macro raises no error: MathJax prints its name in red.
TEX_FAULTS = r"""() => {
  const article = document.querySelector("article.bd-article");
  const failed = [...article.querySelectorAll("mjx-merror, mjx-mtext[style*='red']")];
  const skipped = [...article.querySelectorAll(".math:not(:has(mjx-container))")];
  const prose = article.cloneNode(true);
  // A signature or a parameter's name, such as **options, is code.
  const code = "pre, code, script, .sig, .field-list strong:first-child, mjx-container";
  prose.querySelectorAll(code).forEach(node => node.remove());
  return [
    ...failed.map(node => node.closest("mjx-container").textContent),
    ...skipped.map(node => node.textContent),
    ...(prose.textContent.match(/.{0,30}(\$|\\[a-zA-Z(\[]|:::|\*\*).{0,30}/g) ?? []),
  ];
}"""


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser(), args=quiet)


@pytest.fixture
def visit(browser):
    """Open a page at a phone's width. The test fails if it errs or reaches for the network."""
    context, faults = browser.new_context(viewport={"width": 375, "height": 720}, offline=True), []
    page = context.new_page()
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", lambda error: HARMLESS in str(error) or faults.append(str(error)))

    def open_page(name):
        page.goto((HTML / f"{name}.html").as_uri())
        page.evaluate("window.MathJax?.startup?.promise")
        return page

    yield open_page
    context.close()
    assert faults == []


def is_broken(link):
    parts = urlsplit(link)
    target = Path(url2pathname(parts.path))
    if not target.is_file():
        return True
    return bool(parts.fragment) and f'id="{unquote(parts.fragment)}"' not in target.read_text(
        "utf-8"
    )


@pytest.mark.parametrize("name", PAGES)
def test_page(visit, name):
    page = visit(name)
    assert page.evaluate(TEX_FAULTS) == []
    links = page.eval_on_selector_all(
        "a[href]", "links => links.map(a => new URL(a.getAttribute('href'), location).href)"
    )
    assert [link for link in set(links) if link.startswith("file:") and is_broken(link)] == []
    images = page.eval_on_selector_all(
        "article img", "all => all.map(i => [i.naturalWidth, i.alt])"
    )
    assert all(width > 0 and len(alt) > 20 for width, alt in images)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator(".cell_output :is(.stderr, .stream, .traceback, .text_plain)").count() == 0
    text = page.locator("article.bd-article").text_content()
    assert not re.search(
        rf"{re.escape(str(ROOT))}|/tmp/|site-packages/|Warning: |\bverified\b", text
    )


@pytest.mark.parametrize("tex", [r"\(\nosuchmacro x\)", r"\(\frac{1\)", r"\(x^1^2\)"])
def test_the_check_sees_bad_tex(visit, tex):
    page = visit("book/primer")
    page.evaluate("tex => { document.querySelector('span.math').textContent = tex }", tex)
    page.evaluate("MathJax.typesetPromise().then(() => null)")
    assert page.evaluate(TEX_FAULTS) != []


def test_the_ledger_filters_its_rows(visit):
    page = visit("book/index")
    rows = page.locator(".ledger tbody tr:visible")
    claims = rows.count()
    page.select_option(".ledger select[name=role]", "")
    assert (everything := rows.count()) > claims > 0
    choices = {"role": "claim", "paper": "Heavy tails", "algorithm": "SGD", "outcome": "violated"}
    for name, value in choices.items():
        before = rows.count()
        page.select_option(f".ledger select[name={name}]", value)
        assert 0 < rows.count() < before
    assert any("Theorem 4.8" in text for text in rows.all_text_contents())
    assert set(rows.locator(".outcome").all_text_contents()) == {"violated"}
    assert page.text_content(".ledger output") == f"{rows.count()} of {everything} rows"


def test_every_notebook_is_in_the_ledger_and_every_node_of_the_map_is_a_link(visit):
    results = json.loads((ROOT / "_build" / "results.json").read_bytes())
    links = visit("book/index").eval_on_selector_all(".ledger a", "all => all.map(a => a.href)")
    for notebook in {finding["notebook"] for finding in results["findings"]}:
        assert any(link.endswith(f"{notebook}.html") for link in links)
    page = visit("book/heavy_tails/proof_map")
    assert page.locator(".proof-map a rect").count() == page.locator(".proof-map rect").count() > 0


def test_every_control_of_the_explorer_responds(visit):
    page = visit("book/heavy_tails/explorer")

    def shown():
        lines = page.eval_on_selector_all(".explorer polyline", "all => all.map(p => p.outerHTML)")
        assert len(lines) == 6
        assert "NaN" not in page.inner_html(".explorer")
        return page.text_content(".explorer ul"), lines

    for name in ("n", "steps", "tail", "batch_size", "quantity", "rule"):
        before, control = shown(), page.locator(f".explorer [name={name}]")
        if name in ("quantity", "rule"):
            control.select_option(index=1)
        else:
            control.fill("2" if control.input_value() != "2" else "1")
        assert all(old != new for old, new in zip(before, shown(), strict=True)), name


def test_the_pdf_has_every_page_and_typeset_maths(tmp_path):
    shutil.copytree(staged_sources(ROOT / "_build"), staged_sources(tmp_path))
    write_pdf(tmp_path)
    printed = (tmp_path / "book.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", printed)) > 2 * len(PAGES)
    assert b"MathJax_Math" in printed
