"""The Sphinx extension that ``_config.yml`` loads: names for downloads, and linked badges."""

import gc
import re
from typing import Any

from sphinx.application import Sphinx

from pairlib._base.limits import core_count
from pairlib.report._downloads import named_for

_PRIMER, _REFERENCES = "book/primer", "book/references"
_MEANINGS = {"outcome": "outcomes", "mark vacuous": "vacuous-findings", "status": "proof-statuses"}
# These keep nothing as a page is read, but do not tell Sphinx so.
_STATELESS = {"sphinx-mathjax-offline", "sphinx_jupyterbook_latex", "sphinx_multitoc_numbering"}


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", _finish_page)
    app.connect("builder-inited", _use_the_cores)
    gc.set_threshold(50_000)  # Each full collection walks every page's tree.
    return {"parallel_read_safe": True}


def _use_the_cores(app: Sphinx) -> None:
    """Jupyter Book has no option for it. A reader's own extension may need a single core."""
    for name in app.extensions.keys() & _STATELESS:
        app.extensions[name].parallel_read_safe = True
    if all(e.parallel_read_safe and e.parallel_write_safe for e in app.extensions.values()):
        app.parallel = core_count()


def _finish_page(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    def linked(badge: re.Match[str]) -> str:
        address = f"{context['pathto'](_PRIMER)}#{_MEANINGS[badge[1]]}"
        return f'<a class="meaning" href="{address}" title="What this means">{badge[0]}</a>'

    if "body" in context and app.builder.name == "singlehtml":
        context["body"] = _link_within_one_page(app, context["body"])
    elif "body" in context:
        context["body"] = named_for(context["body"], page.removeprefix("book/"))
        if _PRIMER in app.env.found_docs - {page}:
            badge = rf'<span class="({"|".join(_MEANINGS)})[^>]*>[^<]*</span>'
            context["body"] = re.sub(badge, linked, context["body"])


def _link_within_one_page(app: Sphinx, body: str) -> str:
    """Keep the PDF's links inside it. One that is written as HTML leads to its chapter's start."""

    def within(link: re.Match[str]) -> str:
        ending = "/" + link[1].replace("../", "")
        pages = sorted(page for page in app.env.found_docs if page.endswith(ending))
        return f'href="#document-{pages[0]}"' if pages else link[0]

    # Sphinx numbers the citations afresh in each page, so their ids are not unique in this one.
    body = re.sub(r'href="book/index\.html#id\d+"', f'href="#document-{_REFERENCES}"', body)
    body = re.sub(r'href="[./]*results\.json"', "", body)  # A PDF travels without that file.
    body = body.replace('href="book/index.html#', 'href="#')
    return re.sub(r'href="([\w./]+)\.html(#[^"]*)?"', within, body)
