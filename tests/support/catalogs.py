"""Loopback stand-ins for the catalogs, shaped as they answer.

Each says what it is told to: add(paper.but(title="Other"), doi) makes it lie.
Each has an `endpoint`, which is what its flag takes.
"""

import json
import re
import threading
from xml.sax.saxutils import escape

from .papers import Paper
from .protocol import Json
from .server import Exchange, Server
from .tls import Authority


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _name(name: str) -> tuple[str, str]:
    """The given and family names; a collaboration has only the second."""
    given, _, family = name.rpartition(" ")
    return ("", name) if family == "Collaboration" else (given, family)


class Catalog(Server):
    """With `limited` set, it answers 429 to requests beyond the service's published rate."""

    def __init__(self, authority: Authority) -> None:
        self.limited = False
        self._served: dict[str, list[float]] = {}
        self._served_lock = threading.Lock()
        super().__init__(authority)
        self.endpoint = self.url

    def refuses(self, exchange: Exchange, requests: int, seconds: float, pool: str = "") -> bool:
        """Sends 429 if so many requests were already served in the last seconds."""
        now = exchange.request.time
        with self._served_lock:
            # A tenth is allowed for the scheduler, which can delay the earlier request.
            recent = [time for time in self._served.get(pool, []) if now - time < 0.9 * seconds]
            refused = self.limited and len(recent) >= requests
            self._served[pool] = recent if refused else [*recent, now]
        if refused:
            exchange.send(429, b"Rate exceeded.", "text/plain")
        return refused


class Crossref(Catalog):
    """`agencies` maps the DOIs that it does not describe to whoever registered them."""

    def __init__(self, authority: Authority) -> None:
        self.agencies: dict[str, str] = {}
        self._works: dict[str, Json] = {}
        super().__init__(authority)

    def add(self, paper: Paper, doi: str, venue: str = "Journal of Examples", volume: str = "12",
            page: str = "345-356", year: int = 2020, **fields: object) -> None:
        """fields are Crossref's own: type="proceedings-article", subtitle=["..."], issue="3"."""
        authors = [{"given": given, "family": family} if given else {"name": family}
                   for given, family in map(_name, paper.authors)]
        self._works[doi.lower()] = {
            "DOI": doi, "type": "journal-article", "title": [paper.title], "subtitle": [],
            "author": authors, "container-title": [venue], "volume": volume, "page": page,
            "issued": {"date-parts": [[year, 6]]}, "publisher": "Example Press", **fields}

    def answer(self, exchange: Exchange) -> None:
        query, path = exchange.request.query, exchange.request.path
        is_query = "query.bibliographic" in query
        rates = (3, 10) if "mailto" in query else (1, 5)
        if self.refuses(exchange, rates[not is_query], 1, str(is_query)):
            return
        doi = path.removeprefix("/works/").removesuffix("/agency").lower()
        agency = "crossref" if doi in self._works else self.agencies.get(doi)
        if path == "/works":
            items = (self._search(query["query.bibliographic"]) if is_query
                     else self._filter(query.get("filter", "")))
            if items is None:
                exchange.send(400, b'{"status":"failed","message-type":"validation-failure"}')
            else:
                self._send(exchange, "work-list", {
                    "total-results": len(items), "items": items[:int(query.get("rows", 20))]})
        elif path.endswith("/agency") and agency:
            self._send(exchange, "work-agency", {"DOI": doi, "agency": {"id": agency}})
        elif doi in self._works:
            self._send(exchange, "work", self._works[doi])
        else:
            exchange.send(404, b"Resource not found.", "text/plain")

    def _filter(self, terms: str) -> list[Json] | None:
        pairs = [term.lower().partition(":") for term in terms.split(",")]
        if any(name != "doi" for name, _, _ in pairs):
            return None
        return [self._works[doi] for _, _, doi in pairs if doi in self._works]

    def _search(self, reference: str) -> list[Json]:
        """Like the real one, it always finds something."""
        words = set(_words(reference).split())
        return sorted(self._works.values(), reverse=True,
                      key=lambda work: len(words.intersection(_words(json.dumps(work)).split())))

    @staticmethod
    def _send(exchange: Exchange, kind: str, message: Json) -> None:
        exchange.send(200, json.dumps(
            {"status": "ok", "message-type": kind, "message": message}).encode())


class DataCite(Catalog):
    """It has arXiv's papers, from add(), and DOIs of its own, from register()."""

    def __init__(self, authority: Authority) -> None:
        self._works: dict[str, Json] = {}
        super().__init__(authority)

    def add(self, *papers: Paper) -> None:
        for paper in papers:
            self.register(
                paper, f"10.48550/arxiv.{paper.id}", "Preprint", int(paper.submitted_at[:4]),
                publisher="arXiv", relatedIdentifiers=[
                    {"relationType": "IsVersionOf", "relatedIdentifier": doi,
                     "relatedIdentifierType": "DOI"} for doi in paper.dois])

    def register(self, paper: Paper, doi: str, kind: str = "Software", year: int = 2020,
                 **attributes: object) -> None:
        creators = [{"name": f"{family}, {given}", "givenName": given, "familyName": family}
                    if given else {"name": family, "nameType": "Organizational"}
                    for given, family in map(_name, paper.authors)]
        self._works[doi.lower()] = {"id": doi.lower(), "type": "dois", "attributes": {
            "doi": doi.lower(), "titles": [{"title": paper.title}], "creators": creators,
            "publicationYear": year, "types": {"resourceTypeGeneral": kind}, "container": {},
            "relatedIdentifiers": [], **attributes}}

    def answer(self, exchange: Exchange) -> None:
        request = exchange.request
        if self.refuses(exchange, 1000 if "@" in request.headers["user-agent"] else 500, 300):
            return
        if request.path != "/dois":
            work = self._works.get(request.path.removeprefix("/dois/").lower())
            exchange.send(200 if work else 404, json.dumps(
                {"data": work} if work else {"errors": [{"status": "404"}]}).encode())
        elif (found := self._search(request.query.get("query", ""))) is None:
            exchange.send(400, b'{"errors":[{"status":"400","title":"parse_exception"}]}')
        else:
            exchange.send(200, json.dumps({"data": found[:int(request.query["page[size]"])],
                                           "meta": {"total": len(found)}}).encode())

    def _search(self, query: str) -> list[Json] | None:
        """It understands the two queries that find arXiv's papers, and no other."""
        papers = [work for doi, work in self._works.items() if doi.startswith("10.48550/")]
        if words := re.fullmatch(r"titles\.title:\(([\w ]+)\)", query):
            return [work for work in papers if set(words[1].split()) <= set(
                _words(work["attributes"]["titles"][0]["title"]).split())]
        if phrase := re.fullmatch(r'relatedIdentifiers\.relatedIdentifier:"((?:[^"\\]|\\.)+)"'
                                  r" AND relatedIdentifiers\.relationType:IsVersionOf", query):
            doi = re.sub(r"\\(.)", r"\1", phrase[1]).lower()
            return [work for work in papers
                    if any(related["relatedIdentifier"].lower() == doi
                           for related in work["attributes"]["relatedIdentifiers"])]
        return None


class OpenAlex(Catalog):
    def __init__(self, authority: Authority) -> None:
        self._works: dict[str, Json] = {}
        super().__init__(authority)

    def add(self, paper: Paper, doi: str, on_arxiv: bool = True, retracted: bool = False) -> None:
        pages = [f"https://doi.org/{doi}", None]
        if on_arxiv:
            pages.append(f"http://arxiv.org/abs/{paper.versioned_id}")
        self._works[f"/works/doi:{doi}"] = {
            "title": paper.title, "publication_year": 2020, "is_retracted": retracted,
            "authorships": [{"author": {"display_name": name}, "raw_author_name": name}
                            for name in paper.authors],
            "locations": [{"landing_page_url": page} for page in pages]}

    def answer(self, exchange: Exchange) -> None:
        if self.refuses(exchange, 10, 1):
            return
        if work := self._works.get(exchange.request.path):
            exchange.send(200, json.dumps(work).encode())
        else:
            exchange.send(404, b"<!doctype html>\n<title>404 Not Found</title>\n", "text/html")


class SemanticScholar(Catalog):
    """One shared word is enough for a match."""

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
        if self.refuses(exchange, 1, 1):
            return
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


class ArxivSearch(Catalog):
    """It understands only ti:"PHRASE" and ti:WORD, joined by AND."""

    def __init__(self, authority: Authority) -> None:
        self._papers: list[Paper] = []
        super().__init__(authority)
        self.endpoint = f"{self.url}/api/query"

    def add(self, *papers: Paper) -> None:
        self._papers.extend(papers)

    def answer(self, exchange: Exchange) -> None:
        if self.refuses(exchange, 1, 3):
            return
        terms = exchange.request.query.get("search_query", "").split(" AND ")
        valid = all(re.fullmatch(r'ti:("[^"\\]+"|\w+)', term) for term in terms)
        entries = "".join(_entry(paper) for paper in self._papers if valid and all(
            f" {_words(term[3:])} " in f" {_words(paper.title)} " for term in terms))
        feed = ('<feed xmlns:arxiv="http://arxiv.org/schemas/atom"'
                f' xmlns="http://www.w3.org/2005/Atom"><title>arXiv Query</title>{entries}</feed>')
        exchange.send(200 if valid else 400, feed.encode(), "application/atom+xml")


def _entry(paper: Paper) -> str:
    authors = "".join(f"<author><name>{escape(name)}</name></author>" for name in paper.authors)
    dois = "".join(f"<arxiv:doi>{escape(doi)}</arxiv:doi>" for doi in paper.dois)
    return (f"<entry><id>http://arxiv.org/abs/{paper.versioned_id}</id>"
            f"<title>{escape(paper.title)}</title>{authors}{dois}</entry>")
