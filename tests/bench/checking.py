"""The measurement of a cold `check`, with every service at its published rate."""

import contextlib
from collections.abc import Iterator

from support import Arxiv, Registry, answers, make_papers
from support.catalogs import ArxivSearch, Crossref, DataCite, OpenAlex, SemanticScholar
from support.papers import Paper

from .harness import Harness, emptied, require
from .report import Report, duration

EACH = 10
METHOD = ("one run of check with an empty cache and no index, over ten each of: arXiv ids; DOIs of "
          "arXiv papers; their titles alone; DOIs of other works; their titles alone; invented "
          "entries.  The registry has only its confirmed routes.  Loopback mocks refuse requests "
          "beyond the published rates; Semantic Scholar and arXiv's search always answer 429.")


def _entries(papers: list[Paper], crossref: Crossref, datacite: DataCite,
             openalex: OpenAlex) -> Iterator[tuple[str, str]]:
    """Tells the catalogs of each work, and gives its BibTeX entry and what check should find."""
    for n, paper in enumerate(papers):
        doi, kind = f"10.5555/journal.{n}", n % 6
        on_arxiv, exists = kind < 3, kind < 5
        if on_arxiv:
            datacite.add(paper.but(dois=(doi,) if n % 4 == 1 else ()))
        if exists:
            crossref.add(paper, doi, page=str(100 + n), year=2016)
            openalex.add(paper, doi, on_arxiv=False)
        identifier = (f"eprint={{{paper.id}}}" if kind == 0
                      else f"doi={{{doi}}}" if kind in (1, 3) else "")
        yield (f"@article{{k{n}, title={{{paper.title}}}, author={{{' and '.join(paper.authors)}}},"
               f" journal={{Journal of Examples}}, year=2016, {identifier}}}",
               paper.id if on_arxiv else "crossref" if exists else "unknown_title")


def measure(harness: Harness, report: Report) -> None:
    papers = make_papers(6 * EACH)
    with contextlib.ExitStack() as stack:
        authority = harness.authority
        registry = stack.enter_context(Registry(authority, ["bundle", "state", "paper_page"]))
        arxiv = stack.enter_context(Arxiv(authority))
        crossref, datacite, openalex = Crossref(authority), DataCite(authority), OpenAlex(authority)
        throttled = {"semantic-scholar": SemanticScholar(authority),
                     "arxiv-search": ArxivSearch(authority)}
        flags = ["--registry", registry.url, "--rate", "10",
                 "--arxiv", arxiv.endpoint, "--arxiv-delay", "3"]
        for name, server in {"crossref": crossref, "datacite": datacite, "openalex": openalex,
                             **throttled}.items():
            stack.enter_context(server).limited = True
            flags += [f"--{name}", server.endpoint]
            if name in throttled:
                server.always("*", answers.status(429))
        entries, wanted = zip(*_entries(papers, crossref, datacite, openalex))
        for paper, outcome in zip(papers, wanted):
            if outcome == paper.id:
                registry.add(paper)
                arxiv.add(paper)
        path = harness.scratch / "mixed.bib"
        path.write_text("\n".join(entries))
        cost = harness.run(harness.pith(emptied(harness.scratch / "checking"), "--json", "check",
                                        *flags, path))
    rows = list(harness.rows())
    require(len(rows) == len(wanted), f"check gave {len(rows)} rows")
    checked = 0
    for row, outcome in zip(rows, wanted):
        kinds = [problem["kind"] for problem in row["problems"]]
        found = [row.get("arxiv") if row["verdict"] == "match" else row.get("confirmed_by"), *kinds]
        checked += outcome in found and "unchecked" not in kinds
    refused = sum(request.status == 429 for server in (crossref, datacite, openalex)
                  for request in server.log)
    report.line(f"cold check of {len(rows)} entries", duration(cost.seconds),
                target="under 60 s", met=cost.seconds < 60)
    report.line("  checked, and rightly", str(checked), target="all", met=checked == len(rows))
    report.line("  requests over a rate", str(refused), target="0", met=refused == 0)
