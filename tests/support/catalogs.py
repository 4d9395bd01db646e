"""Loopback stand-ins for OpenAlex, Semantic Scholar and arXiv's search, shaped as they answer.

Each says what it is told to: add(paper.but(title="Other"), doi) makes it lie.
"""

import json
import re
from xml.sax.saxutils import escape

from .papers import Paper
from .protocol import Json
from .server import Exchange, Server
from .tls import Authority


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


class OpenAlex(Server):
    """`endpoint` is what --openalex takes."""

    def __init__(self, authority: Authority) -> None:
        self._works: dict[str, Json] = {}
        super().__init__(authority)
        self.endpoint = self.url

    def add(self, paper: Paper, doi: str, on_arxiv: bool = True, retracted: bool = False) -> None:
        pages = [f"https://doi.org/{doi}", None]
        if on_arxiv:
            pages.append(f"http://arxiv.org/abs/{paper.versioned_id}")
        self._works[f"/works/doi:{doi}"] = {
            "title": paper.title, "publication_year": 2020, "is_retracted": retracted,
            "authorships": [{"author": {"display_name": name}} for name in paper.authors],
            "locations": [{"landing_page_url": page} for page in pages]}

    def answer(self, exchange: Exchange) -> None:
        if work := self._works.get(exchange.request.path):
            exchange.send(200, json.dumps(work).encode())
        else:
            exchange.send(404, b"<!doctype html>\n<title>404 Not Found</title>\n", "text/html")


class SemanticScholar(Server):
    """`endpoint` is what --semantic-scholar takes.  One shared word is enough for a match."""

    def __init__(self, authority: Authority) -> None:
        self._papers: list[Json] = []
        super().__init__(authority)
        self.endpoint = f"{self.url}/graph/v1"

    def add(self, paper: Paper, doi: str | None = None, on_arxiv: bool = True) -> None:
        ids = {"DOI": doi, "ArXiv": paper.id if on_arxiv else None}
        self._papers.append({
            "externalIds": {name: value for name, value in ids.items() if value}, "year": 2020,
            "title": paper.title, "authors": [{"name": name} for name in paper.authors]})

    def answer(self, exchange: Exchange) -> None:
        found = self._find(exchange.request.path.removeprefix("/graph/v1/paper/"),
                           set(_words(exchange.request.query.get("query", "")).split()))
        exchange.send(200 if found else 404, json.dumps(found or {"error": "Not found"}).encode())

    def _find(self, path: str, words: set[str]) -> Json | None:
        def shared(paper: Json) -> int:
            return len(words.intersection(_words(paper["title"]).split()))

        if path == "search/match":
            best = sorted(filter(shared, self._papers), key=shared, reverse=True)
            return {"data": best[:1]} if best else None
        return next((paper for paper in self._papers
                     if path == f"DOI:{paper['externalIds'].get('DOI')}"), None)


class ArxivSearch(Server):
    """`endpoint` is what --arxiv-search takes.  It understands only ti:"PHRASE"."""

    def __init__(self, authority: Authority) -> None:
        self._papers: list[Paper] = []
        super().__init__(authority)
        self.endpoint = f"{self.url}/api/query"

    def add(self, *papers: Paper) -> None:
        self._papers.extend(papers)

    def answer(self, exchange: Exchange) -> None:
        phrase = re.fullmatch(r'ti:"([^"\\]+)"', exchange.request.query.get("search_query", ""))
        entries = "".join(_entry(paper) for paper in self._papers
                          if phrase and _words(phrase[1]) in _words(paper.title))
        feed = ('<feed xmlns:arxiv="http://arxiv.org/schemas/atom"'
                f' xmlns="http://www.w3.org/2005/Atom"><title>arXiv Query</title>{entries}</feed>')
        exchange.send(200 if phrase else 400, feed.encode(), "application/atom+xml")


def _entry(paper: Paper) -> str:
    authors = "".join(f"<author><name>{escape(name)}</name></author>" for name in paper.authors)
    dois = "".join(f"<arxiv:doi>{escape(doi)}</arxiv:doi>" for doi in paper.dois)
    return (f"<entry><id>http://arxiv.org/abs/{paper.versioned_id}</id>"
            f"<title>{escape(paper.title)}</title>{authors}{dois}</entry>")
