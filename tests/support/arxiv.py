"""arXiv's side of a made-up paper: snapshot lines, and an OAI-PMH endpoint on loopback."""

import datetime
import email.utils
import json
import time
import urllib.parse
from typing import Any
from xml.sax.saxutils import escape

from .papers import Paper
from .server import Answer, Exchange, Server
from .tls import Authority

_GROUPS = ("cs", "econ", "eess", "math", "q-bio", "q-fin", "stat")


def _version_dates(paper: Paper) -> list[str]:
    first = datetime.datetime.fromisoformat(paper.submitted_at.replace("Z", "+00:00"))
    return [email.utils.format_datetime(first + datetime.timedelta(days=40 * later), usegmt=True)
            for later in range(paper.version)]


def _wrapped(text: str, indent: str) -> str:
    """Hard-wrapped at spaces, as arXiv stores text."""
    lines, start = [], 0
    while len(text) - start > 78 and (end := text.rfind(" ", start, start + 79)) > start:
        lines.append(text[start:end])
        start = end + 1
    return f"\n{indent}".join([*lines, text[start:]])


def _authors_line(paper: Paper) -> str:
    return " and ".join(filter(None, (", ".join(paper.authors[:-1]), *paper.authors[-1:])))


def snapshot_line(paper: Paper, **changes: Any) -> str:
    """The paper as a line of the public snapshot, with its newline; keywords replace fields."""
    names = [name.rpartition(" ") for name in paper.authors]
    return json.dumps({
        "id": paper.id,
        "submitter": paper.authors[0] if paper.authors else None,
        "authors": _wrapped(_authors_line(paper), "  "),
        "title": _wrapped(paper.title, "  "),
        "comments": f"{len(paper.abstract) % 40 + 4} pages, {len(paper.title) % 9 + 2} figures",
        "journal-ref": f"J. Made-up Res. {len(paper.title)} (2026)" if paper.dois else None,
        "doi": " ".join(paper.dois) or None,
        "report-no": None,
        "categories": " ".join(paper.categories),
        "license": paper.license or None,
        "abstract": f"  {_wrapped(paper.abstract, '')}\n",
        "versions": [{"version": f"v{version}", "created": date.replace(", 0", ", ")}
                     for version, date in enumerate(_version_dates(paper), 1)],
        "update_date": paper.updated,
        "authors_parsed": [[family, given, ""] for given, _, family in names],
    } | changes, separators=(",", ":")) + "\n"


def sets_of(paper: Paper) -> list[str]:
    """The OAI sets that hold the paper: "cs", "math", "physics:hep-th" and so on."""
    archives = {category.partition(".")[0] for category in paper.categories}
    return sorted(name if name in _GROUPS else f"physics:{name}" for name in archives)


def _element(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>\n" if text else ""


def oai_record(paper: Paper, deleted: bool = False) -> str:
    """One <record> in the arXivRaw format."""
    header = (_element("identifier", f"oai:arXiv.org:{paper.id}")
              + _element("datestamp", paper.updated)
              + "".join(_element("setSpec", name) for name in sets_of(paper)))
    if deleted:
        return f'<record><header status="deleted">\n{header}</header></record>\n'
    versions = "".join(
        f'<version version="v{version}"><date>{date}</date><size>90kb</size></version>\n'
        for version, date in enumerate(_version_dates(paper), 1))
    fields = {"title": _wrapped(paper.title, "  "), "authors": _authors_line(paper),
              "categories": " ".join(paper.categories), "doi": " ".join(paper.dois),
              "license": paper.license, "abstract": f"  {_wrapped(paper.abstract, '')}\n"}
    return (f"<record><header>\n{header}</header><metadata>\n"
            f'<arXivRaw xmlns="http://arxiv.org/OAI/arXivRaw/">\n{_element("id", paper.id)}'
            f"{versions}{''.join(_element(name, text) for name, text in fields.items())}"
            "</arXivRaw></metadata></record>\n")


def oai_document(content: str, today: str | None = None) -> bytes:
    """A whole answer around a <GetRecord>, <ListRecords> or <error> element."""
    now = time.strftime(f"{today or '%Y-%m-%d'}T%H:%M:%SZ", time.gmtime())
    return ('<?xml version="1.0" encoding="UTF-8"?>\n'
            '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">\n'
            f"<responseDate>{now}</responseDate>\n<request>https://127.0.0.1/oai</request>\n"
            f"{content}\n</OAI-PMH>\n").encode()


def _error(code: str) -> str:
    return f"<error code='{code}'>The request was declined.</error>"


def oai_error(code: str) -> Answer:
    """An OAI-PMH error inside HTTP 200, for script()."""
    return lambda exchange: exchange.send(200, oai_document(_error(code)), "text/xml")


class Arxiv(Server):
    """GetRecord and ListRecords at `endpoint`, which is what --arxiv takes.

    page_size   records on a page of ListRecords
    today       the day in responseDate, YYYY-MM-DD; the real one if None

    Throttle with script("/oai", answers.status(429)) or status(503, {"Retry-After": "1"}).
    """

    def __init__(self, authority: Authority) -> None:
        self.page_size = 100
        self.today: str | None = None
        self._papers: dict[str, Paper] = {}
        self._deleted: set[str] = set()
        self._tokens: dict[str, list[Paper]] = {}
        self._tokens_issued = 0
        super().__init__(authority)
        self.endpoint = f"{self.url}/oai"

    def add(self, *papers: Paper) -> None:
        """Lists the papers, each replacing any other of its id."""
        for paper in papers:
            self._papers[paper.id] = paper
            self._deleted.discard(paper.id)

    def delete(self, paper: Paper) -> None:
        """Lists the paper as a deleted record: a header and no metadata."""
        self._papers[paper.id] = paper
        self._deleted.add(paper.id)

    def expire_tokens(self) -> None:
        """Midnight: every token given out so far becomes badResumptionToken."""
        self._tokens.clear()

    def answer(self, exchange: Exchange) -> None:
        if exchange.request.path != "/oai":
            super().answer(exchange)
            return
        content = self._content(exchange.request.query)
        exchange.send(200, oai_document(content, self.today), "text/xml")

    def _content(self, query: dict[str, str]) -> str:
        if query.get("verb") not in ("GetRecord", "ListRecords"):
            return _error("badVerb")
        if "resumptionToken" in query:
            if len(query) != 2:
                return _error("badArgument")
            rest = self._tokens.get(query["resumptionToken"])
            return self._page(rest, resumed=True) if rest else _error("badResumptionToken")
        if query.get("metadataPrefix") != "arXivRaw":
            return _error("cannotDisseminateFormat")
        if query["verb"] == "ListRecords":
            return self._list(query.get("set"), query.get("from", ""))
        paper = self._papers.get(query.get("identifier", "").removeprefix("oai:arXiv.org:"))
        if paper is None:
            return _error("idDoesNotExist")
        return f"<GetRecord>{oai_record(paper, paper.id in self._deleted)}</GetRecord>"

    def _list(self, wanted: str | None, since: str) -> str:
        if len(since) not in (0, len("YYYY-MM-DD")):
            return _error("badArgument")
        papers = [paper for paper in self._papers.values() if paper.updated >= since and (
            not wanted or any(f"{name}:".startswith(f"{wanted}:") for name in sets_of(paper)))]
        return self._page(papers, resumed=False) if papers else _error("noRecordsMatch")

    def _page(self, papers: list[Paper], resumed: bool) -> str:
        page, rest = papers[:self.page_size], papers[self.page_size:]
        ending = "<resumptionToken/>" if resumed else ""
        if rest:
            self._tokens_issued += 1
            token = urllib.parse.quote(f"verb=ListRecords&page={self._tokens_issued}")
            self._tokens[token] = rest
            ending = f"<resumptionToken>{token}</resumptionToken>"
        records = "".join(oai_record(paper, paper.id in self._deleted) for paper in page)
        return f"<ListRecords>\n{records}{ending}</ListRecords>"
