"""The boxes that state results: their numbers, their originals, their LaTeX and their index."""

import re
from dataclasses import dataclass
from pathlib import Path

from pairlib._book.myst import BOX, is_a, latex_document
from pairlib._book.site.book import Book, link
from pairlib.bounds._claim import Claim
from pairlib.report._downloads import download_links

_TITLE = re.compile(
    r"Proposition (?P<number>(?P<letter>[A-Z]+)\d+)"
    r"(?: \((?P<kind>counterexample to|repair of|sharpening of|on) (?P<originals>.+?)\))?: .+"
)
_NUMBER = r"[A-Z]?\.?\d+(?:\.\d+)?"


@dataclass
class Proposition:
    number: str
    box: str
    title: str
    refutes: bool
    originals: list[Claim]
    pages: list[str]

    def link(self, words: str, near: str = "") -> str:
        """Return a link to it: on the page ``near``, if that is one of those that print it."""
        page = near if near in self.pages else self.pages[0]
        return link(words, page, f"proposition-{self.number.lower()}")


def propositions(book: Book, texts: dict[str, str]) -> dict[str, Proposition]:
    """Return our propositions in order, by number. Authors type the numbers, so none shifts."""
    found: dict[str, Proposition] = {}
    for page in dict.fromkeys([*book.pages, *texts]):
        for box in BOX.finditer(texts[page]):
            begun = re.match(r"Proposition ([A-Z]+)\d", box["title"])
            is_ours = begun and begun[1] in book.letters
            # A page that is not in the book may be left over from a paper that has gone.
            if is_ours or (page in book.pages and _TITLE.fullmatch(box["title"])):
                new = _proposition(book, box, f"{page}: {box['title']!r}")
                first = found.setdefault(new.number, new)
                if first.box != new.box:
                    raise ValueError(f"{first.pages[0]} and {page} differ on {new.title!r}.")
                first.pages.append(page)
    order = sorted(found, key=lambda number: (number.rstrip("0123456789"), len(number), number))
    return {number: found[number] for number in order}


def _proposition(book: Book, box: re.Match[str], where: str) -> Proposition:
    if not (title := _TITLE.fullmatch(box["title"])) or not is_a("theorem", box):
        form = "Proposition H1 (repair of Theorem 2): a title"
        raise ValueError(f"{where} must have the form {form!r}, and ':class: theorem'.")
    claims = book.letters.get(title["letter"], {}).values()
    stated = {claim.statement: claim for claim in reversed(claims)}
    stated |= {name[0].lower() + name[1:]: claim for name, claim in stated.items()}  # Mid-sentence.
    # A statement's own name may have a comma or an "and" in it.
    names = "|".join(map(re.escape, sorted(stated, key=len, reverse=True)))
    named = re.findall(f"({names})(?:$|,? and |, )|(.+)", title["originals"] or "")
    for unknown in (rest for _, rest in named if rest):
        raise ValueError(f"{where}: no paper.yml with that letter has the statement {unknown!r}.")
    originals = [stated[name] for name, _ in named if name]
    refutes = title["kind"] == "counterexample to"
    return Proposition(title["number"], box[0], box["title"], refutes, originals, [])


def with_places(text: str, book: Book, ours: dict[str, Proposition]) -> str:
    """End each of our propositions with where its originals are printed."""
    for each in ours.values():
        placed = filter(book.place, each.originals)
        places = [f"{claim.statement} is printed in {book.place(claim)}." for claim in placed]
        if places:
            small = f'<small class="original">{" ".join(places)}</small>'
            text = text.replace(each.box, _ending_with(each.box, small))
    return text


def with_latex(cells: list[str], folder: Path) -> list[str]:
    """Give each result on a page its LaTeX, its index entries and, if it is ours, its anchor."""
    sources = _with_proofs("\n\n".join(cells))

    def finished(box: re.Match[str]) -> str:
        if not is_a("theorem", box):
            return box[0]
        name = re.split(r":| \(|, in our", box["title"])[0]
        links = download_links(name, tex=latex_document(sources[box["title"]], folder))
        ours = _TITLE.fullmatch(box["title"])
        anchor = f' id="proposition-{ours["number"].lower()}"' if ours else ""
        return f"<div{anchor}>\n\n{index(_names(name))}\n{_ending_with(box[0], links)}\n\n</div>\n"

    return [BOX.sub(finished, cell) for cell in cells]


def _ending_with(box: str, line: str) -> str:
    body, _, fence = box.rpartition("\n")
    return f"{body}\n\n{line}\n\n{fence}"


def _with_proofs(text: str) -> dict[str, str]:
    """Each result by its title, with the proofs that name it, or that follow it and name none."""
    sources: dict[str, str] = {}
    for box in BOX.finditer(text):
        if is_a("theorem", box):
            sources[box["title"]] = box[0]
        elif (
            sources
            and is_a("proof", box)
            and re.fullmatch("Proof( of .*)?|Derivation", box["title"])
        ):
            named = [t for t in sources if _names(t.partition(" (")[0]) & _names(box["title"])]
            sources[(named or list(sources))[-1]] += f"\n\n{box[0]}"
    return sources


def _names(title: str) -> set[str]:
    """What a title such as "Assumptions 3.7 to 3.9" or "Lemmas 1 and 2" names, one by one."""
    names = set()
    listed = rf"([A-Z][a-z]+?)s? ({_NUMBER}(?:(?:, | and | to ){_NUMBER})*)"
    for kind, numbers in re.findall(listed, title.replace("Corollaries", "Corollary")):
        names |= {f"{kind} {number}" for number in re.findall(_NUMBER, numbers)}
        for stem, first, last in re.findall(r"(\w+\.|\b)(\d+) to \1(\d+)", numbers):
            names |= {f"{kind} {stem}{k}" for k in range(int(first), int(last))}
    return names


def index(names: set[str]) -> str:
    """Sphinx's search drops a query's digits, except when it compares it with an index entry."""
    names = names | {number for name in names for number in re.findall(r"\w+\.\d\S*$", name)}
    return "".join(f"```{{index}} ! {name}\n```\n" for name in sorted(names))
