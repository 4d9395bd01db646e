"""pith cite, with its output read back by BibTeX, biber, LaTeX, pandoc and pith itself."""

import json
import re
import shutil
import subprocess
import unicodedata

import pytest

from support import (answers, assert_mentions, make_bundle, make_paper, make_papers, make_record,
                     snapshot_line)
from support.catalogs import Crossref, OpenAlex

FORMATS = ["bibtex", "biblatex", "csl-json", "ris"]
AUTHORS = ("Zora Quill", "Abel Moss", "Mina Tarn")
IN_ORDER = ["Quill", "Moss", "Tarn"]
SORTED = ["Moss", "Tarn", "Quill"]
MARK = "not in the order of the paper"

# As arXiv has a title, and as a reader should see it.
TITLES = {
    "R&D at 100% for C# and snake_case": "R&D at 100% for C# and snake_case",
    r"R\&D at 100\% for C\# and snake\_case": "R&D at 100% for C# and snake_case",
    r"Schr\"odinger, Poincar\'{e} and Erd\H{o}s": "Schrödinger, Poincaré and Erdős",
    "Schrödinger, Poincaré and Erdős": "Schrödinger, Poincaré and Erdős",
    r"\'Etale DNA in QCD": "Étale DNA in QCD",
    "A prize of $5": "A prize of $5",
    "Mail to a@b, then = and ,": "Mail to a@b, then = and ,",
}
HOSTILE_TITLES = [
    r"On $\alpha_s$ and $x^2$ in $\mathbb{R}^n$", "An open { brace", "A closing } brace",
    "Crossed } and { braces", "Ends in a backslash \\", r"An \undefinedmacro{here} too",
    r"Bare \alpha and x^2", r"Half $\frac{1}{2} open", 'A "quoted" \\ word\t~ <b>',
    "x}}, author = {Nobody}} @misc{injected, title = {{y", "One\nER  - \nTY  - JOUR\nTI  - Two",
    "α-decay of 漢字 ≤ 😀", "A bell \x07 and an escape \x1b[2J", r"\input{marker} \end{document}",
    r"\def\x{\x}\x and ^^5cinput marker",
]


def run(folder, *argv):
    if shutil.which(argv[0]) is None:
        pytest.skip(f"{argv[0]} is not installed")
    done = subprocess.run(argv, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace", timeout=60)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return done.stdout


def bibtex(pith, text, style="unsrt"):
    """The list of references that BibTeX makes, with no warning, on one line."""
    pith.write("refs.bib", text)
    pith.write("paper.aux", f"\\citation{{*}}\n\\bibstyle{{{style}}}\n\\bibdata{{refs}}\n")
    assert "Warning" not in run(pith.directory, "bibtex", "paper")
    made = (pith.directory / "paper.bbl").read_text()
    return " ".join(made.replace("%\n", "").replace("~", " ").split())


def typeset(pith):
    """Runs LaTeX, with no package, over what bibtex() made; returns the log."""
    return run(pith.directory, "pdflatex", "-halt-on-error", "-draftmode", "-no-shell-escape",
               r"\documentclass{article}\begin{document}\input{paper.bbl}\end{document}")


def biber(pith, text):
    """Typesets every entry with biblatex, biber and pdfLaTeX; returns what biber made."""
    if shutil.which("kpsewhich") is None or subprocess.run(
            ["kpsewhich", "biblatex.sty"], capture_output=True, check=False).returncode != 0:
        pytest.skip("biblatex is not installed")
    pith.write("refs.bib", text)
    pith.write("paper.tex", r"""\documentclass{article}\usepackage[maxnames=999]{biblatex}
        \addbibresource{refs.bib}\begin{document}\nocite{*}\printbibliography\end{document}""")
    latex = ("pdflatex", "-halt-on-error", "-draftmode", "-no-shell-escape", "paper")
    run(pith.directory, *latex)
    assert "WARN" not in run(pith.directory, "biber", "paper")
    assert "marker.tex" not in run(pith.directory, *latex)
    return unicodedata.normalize("NFC", (pith.directory / "paper.bbl").read_text())


def ris_entry(text):
    lines = [re.fullmatch(r"([A-Z][A-Z0-9])  - (.+)", line) for line in text.strip().split("\n")]
    assert all(lines) and lines[0][1] == "TY", text
    tags = dict(line.groups() for line in lines)
    return {"id": tags["ID"], "title": tags["TI"], "DOI": tags["DO"], "URL": tags["UR"],
            "issued": {"date-parts": [[int(tags["PY"])]]},
            "author": [dict(zip(("family", "given"), line[2].split(", ")))
                       for line in lines if line[1] == "AU"]}


def read_back(pith, text, form):
    """The entries in CSL-JSON, as pandoc reads them; RIS, which pandoc 2.17 lacks, is read here."""
    if form == "ris":
        *entries, rest = text.split("\nER  - \n")
        assert rest == ""
        return [ris_entry(entry) for entry in entries]
    pith.write("cited", text)
    return json.loads(run(pith.directory, "pandoc", "-f", form.replace("-", ""), "-t", "csljson",
                          "cited"))


def plain(title):
    return unicodedata.normalize("NFC", re.sub(r"</?span[^>]*>", "", title))


def cache(pith, *papers):
    pith.load(*map(make_bundle, papers))
    pith.index(*papers)
    return [paper.id for paper in papers]


def titled(titles):
    return [make_paper(seed, title=title) for seed, title in enumerate(titles)]


def keys(text):
    return re.findall(r"^@\w+\{(.*),$", text, re.M)


def fields(entry):
    return dict(re.findall(r"^  (\w+) = \{(.*)\},$", entry, re.M))


def order(text):
    return re.findall("|".join(IN_ORDER), text)


@pytest.fixture
def paper():
    return make_paper(title="Sparse Kernels on GPUs", authors=AUTHORS, version=2,
                      categories=("cs.PL", "cs.AR"), submitted_at="2015-01-07T10:00:00Z")


def test_bibtex_entry(pith, paper):
    cache(pith, paper)
    text = pith("cite", paper.id, code=0).out
    assert keys(text) == ["arxiv:1501.00001"]
    entry = fields(text)
    assert entry.pop("doi").lower() == paper.doi
    assert entry == {
        "title": "{Sparse Kernels on GPUs}", "year": "2015", "eprint": "1501.00001",
        "author": "Quill, Zora and Moss, Abel and Tarn, Mina", "archivePrefix": "arXiv",
        "primaryClass": "cs.PL", "url": "https://arxiv.org/abs/1501.00001",
        "note": "arXiv:1501.00001", "pith": paper.full_number}
    assert pith("cite", "--format", "bibtex", paper.id).out == text
    assert "Zora Quill, Abel Moss, and Mina Tarn. \\newblock {Sparse Kernels on GPUs}, 2015." \
        in bibtex(pith, text)


@pytest.mark.parametrize("form", FORMATS)
def test_every_field_is_read_back(pith, paper, form):
    ids = cache(pith, paper, *titled(["", *TITLES])[1:])
    text = pith("cite", "--format", form, *ids, code=0).out
    first, *others = read_back(pith, text, form)
    assert (first["id"], plain(first["title"])) == ("arxiv:1501.00001", paper.title)
    assert [f"{name['given']} {name['family']}" for name in first["author"]] == list(AUTHORS)
    assert first["issued"]["date-parts"][0][0] == 2015
    assert (first["DOI"].lower(), first["URL"]) == (paper.doi, "https://arxiv.org/abs/1501.00001")
    assert paper.full_number in text
    assert [plain(entry["title"]) for entry in others] == list(TITLES.values())


def test_latex(pith, arxiv):
    first, second = make_papers(2)
    pith.load(make_bundle(first), make_bundle(second))
    result = pith("cite", "--format", "latex", first.id, second.id, code=0)
    assert result.lines == [r"\usepackage{pith}", rf"\pithnumber{{{first.number}}}",
                            rf"\pithnumber{{{second.number}}}"]
    assert (result.err, arxiv.log) == ("", [])


def test_specials_are_escaped_once_and_mathematics_is_kept(pith):
    ids = cache(pith, *titled([*list(TITLES)[:2], r"On $\alpha_s$ & $x^{2}$"]))
    assert re.findall(r"title = \{\{(.*)\}\},", pith("cite", *ids, code=0).out) == [
        *2 * [r"R\&D at 100\% for C\# and snake\_case"], r"On $\alpha_s$ \& $x^{2}$"]


def test_a_style_cannot_lower_capitals(pith):
    ids = cache(pith, *titled([r"\'Etale DNA in QCD", r"$L^P$ Bounds for BERT"]))
    made = re.sub("[{}]", "", bibtex(pith, pith("cite", *ids, code=0).out, "plain"))
    assert r"\'Etale DNA in QCD" in made and "$L^P$ Bounds for BERT" in made


@pytest.mark.parametrize("style", ["plain", "alpha"])
def test_any_title_compiles(pith, style):
    papers = titled([*TITLES, *HOSTILE_TITLES])
    papers.append(make_paper(99, authors=("Łucja Żak", r"\'Emile d'Ors", "李 明", "R&D_1 Team")))
    pith.write("marker.tex", r"\message{MARKER WAS READ}")
    made = bibtex(pith, pith("cite", *cache(pith, *papers), code=0).out, style)
    assert sorted(re.findall(r"\{arxiv:([\d.]+)\}", made)) == [paper.id for paper in papers]
    assert made.count(r"\bibitem") == len(papers)
    assert "marker.tex" not in typeset(pith)


@pytest.mark.parametrize("form", FORMATS)
def test_any_title_stays_in_its_entry(pith, form):
    ids = cache(pith, *titled(HOSTILE_TITLES))
    text = pith("cite", "--format", form, *ids, code=0).out
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f]", text)
    assert [entry["id"] for entry in read_back(pith, text, form)] == [
        f"arxiv:{each}" for each in ids]


@pytest.mark.parametrize("form", FORMATS)
def test_pith_reads_its_own_citations(pith, form):
    papers = [*titled([*TITLES, *HOSTILE_TITLES]), make_paper(99, id="hep-th/9901001")]
    pith.write("cited", pith("cite", "--format", form, *cache(pith, *papers), code=0).out)
    assert [row["pith_number"] for row in pith.rows("fetch", "cited", code=0)] == [
        paper.full_number for paper in papers]
    assert [(row["title"], row["cited_title"]) for row in pith.rows("check", "cited")
            if row["verdict"] != "match"] == []


def test_names_are_split(pith):
    ids = cache(pith, make_paper(authors=(
        "Lena van der Moss", "Otto Quill Jr", "J.-P. Tarn", r"Ren\'e Vo\ss",
        "QUILL Collaboration")))
    made = bibtex(pith, pith("cite", *ids, code=0).out, "abbrv")
    assert "L. van der Moss, O. Quill, Jr, J.-P. Tarn, R. Vo" in made
    assert "{QUILL Collaboration}" in made
    assert json.loads(pith("cite", "--format", "csl-json", *ids).out)[0]["author"] == [
        {"given": "Lena", "non-dropping-particle": "van der", "family": "Moss"},
        {"given": "Otto", "family": "Quill", "suffix": "Jr"}, {"given": "J.-P.", "family": "Tarn"},
        {"given": "René", "family": "Voß"}, {"literal": "QUILL Collaboration"}]


@pytest.mark.parametrize("form", FORMATS)
def test_order_from_the_index(pith, arxiv, paper, form):
    cache(pith, paper)
    result = pith("cite", "--format", form, paper.id, code=0)
    assert order(result.out) == IN_ORDER and MARK not in result.out
    assert "warning" not in result.err and arxiv.log == []


@pytest.mark.parametrize("cached", [False, True])
def test_order_from_arxiv_which_is_asked_once(pith, registry, arxiv, paper, cached):
    bundle = registry.add(paper)
    arxiv.add(paper)
    if cached:
        pith.load(bundle)
    for flags in ([], [], ["--offline"]):
        result = pith("cite", *flags, paper.id, paper.full_number, code=0)
        assert order(result.out) == IN_ORDER and MARK not in result.out
        assert "warning" not in result.err and len(arxiv.log) == 1


@pytest.mark.parametrize("form", FORMATS)
def test_unknown_order_is_warned_of_and_marked(pith, arxiv, paper, form):
    pith.load(make_bundle(paper))
    arxiv.add(paper)
    result = pith("cite", "--offline", "--quiet", "--format", form, paper.id, code=0)
    assert order(result.out) == SORTED and MARK in result.out and arxiv.connections == 0
    assert_mentions(result.err, "warning", paper.id, "alphabetical", "pith index")
    assert len(read_back(pith, result.out, form)) == 1


@pytest.mark.parametrize("answer", [answers.status(500), answers.login_page()], ids=["500", "html"])
def test_failing_arxiv_costs_only_the_order(pith, arxiv, paper, answer):
    pith.use(retries=0).load(make_bundle(paper))
    arxiv.add(paper)
    arxiv.script("/oai", answer)
    result = pith("cite", paper.id, code=0)
    assert order(result.out) == SORTED and MARK in result.out and "alphabetical" in result.err
    assert order(pith("cite", paper.id, code=0).out) == IN_ORDER


def test_one_author_needs_no_warning(pith, paper):
    pith.load(make_bundle(paper.but(authors=("Zora Quill",))))
    result = pith("cite", paper.id, code=0)
    assert fields(result.out)["author"] == "Quill, Zora"
    assert MARK not in result.out and result.err == ""


@pytest.mark.parametrize("later", [(*AUTHORS, "Ivo Newcomer"), (*AUTHORS[:2], "Ivo Newcomer")],
                         ids=["added", "replaced"])
def test_authors_of_a_later_version_are_not_cited(pith, paper, later):
    pith.load(make_bundle(paper))
    pith.index(paper.but(version=3, authors=later))
    result = pith("cite", paper.versioned_id, code=0)
    assert "Newcomer" not in result.out and sorted(order(result.out)) == sorted(IN_ORDER)
    assert order(result.out) == IN_ORDER or MARK in result.out


def test_title_is_the_signed_one(pith, paper):
    pith.load(make_bundle(paper))
    pith.index(paper.but(version=3, title="Unsigned Words"))
    assert fields(pith("cite", paper.id, code=0).out)["title"] == f"{{{paper.title}}}"


@pytest.mark.parametrize("form", FORMATS)
def test_version_only_if_asked_for(pith, paper, form):
    older = paper.but(version=1, title="An Early Draft")
    pith.load(make_bundle(older))
    cache(pith, paper)
    bare = pith("cite", "--format", form, paper.id, code=0).out
    assert paper.title in bare and f"{paper.id}v" not in bare
    for alias in (paper.doi, f"https://arxiv.org/pdf/{paper.id}"):
        assert pith("cite", "--format", form, alias, code=0).out == bare
    for wanted in (older, paper):
        text = pith("cite", "--format", form, wanted.versioned_id, code=0).out
        assert wanted.title in text and wanted.full_number in text
        assert f"arxiv:{wanted.versioned_id}" in text and f"abs/{wanted.versioned_id}" in text
        for number in (wanted.full_number, wanted.number[:8]):
            assert pith("cite", "--format", form, number, code=0).out == text.replace(
                f"arxiv:{wanted.versioned_id}", f"arxiv:{wanted.id}")


def test_two_versions_by_number_get_two_keys(pith, paper):
    paper, revised = paper.but(version=1), paper.but(version=2, title="Revised")
    cache(pith, paper, revised)
    text = pith("cite", paper.full_number, revised.full_number, paper.number, code=0).out
    assert keys(text) == [f"arxiv:{paper.id}", f"arxiv:{paper.id}v2"]
    assert f"abs/{paper.id}v1" in text and f"abs/{paper.id}v2" in text


def test_key_outlasts_a_new_version(pith, paper):
    before = keys(pith("cite", *cache(pith, paper), code=0).out)
    revised = paper.but(version=3, title="Übersicht", authors=("Åsa Öst",))
    assert keys(pith("cite", *cache(pith, revised), code=0).out) == before == ["arxiv:1501.00001"]


def test_record_level_entry(pith, paper):
    pith.load(make_record(paper))
    entry = fields(pith("cite", paper.id, code=0).out)
    assert (entry["title"], entry["pith"]) == (f"{{{paper.title}}}", paper.full_number)
    assert "author" not in entry, "a lone record does not sign its authors"


def test_items_in_order_and_each_paper_once(pith):
    first, second, third = ids = cache(pith, *make_papers(3))
    pith.write("list.txt", f"# to read\n{third}\n\narXiv:{first}\n")
    text = pith("cite", "list.txt", "-", third, stdin=f"{second}\n", code=0).out
    assert keys(text) == [f"arxiv:{each}" for each in (third, first, second)]
    assert bibtex(pith, text).count(r"\bibitem") == len(ids)


@pytest.mark.parametrize("bad, code", [("1501.09999", 1), ("1501.0999", 2)])
def test_a_failure_costs_only_itself(pith, bad, code):
    first, second = cache(pith, *make_papers(2))
    result = pith("cite", "--format", "csl-json", "-", stdin=f"{first}\n{bad}\n{second}\n",
                  code=code)
    assert [entry["number"] for entry in json.loads(result.out)] == [
        f"arXiv:{first}", f"arXiv:{second}"]
    assert bad in result.err


@pytest.mark.parametrize("form", FORMATS)
def test_paper_with_no_record_is_cited_from_arxivs_metadata(pith, paper, form):
    pith.index(paper)
    result = pith("cite", "--format", form, paper.id, code=1)
    [entry] = read_back(pith, result.out, form)
    assert (plain(entry["title"]), order(result.out)) == (paper.title, IN_ORDER)
    assert entry["issued"]["date-parts"][0][0] == 2015
    assert "No signed record" in result.out and "pith:" not in result.out
    assert paper.number not in result.out
    assert_mentions(result.err, paper.id, "unsigned")


def test_metadata_is_no_citation_of_a_number_or_of_another_version(pith, paper):
    pith.index(paper)
    assert pith("cite", "--format", "latex", paper.id, code=1).out == ""
    assert pith("cite", f"{paper.id}v1", code=1).out == ""


PUBLISHED = {"container-title": "Knots & Strings", "volume": "12", "issue": "3", "page": "345-356"}


def assert_published(pith, text, form, paper, kind):
    """The one entry in text has PUBLISHED's place, the paper's identifiers, and compiles."""
    if form == "ris":
        assert text.startswith("TY  - " + {"article-journal": "JOUR"}.get(kind, "CPAPER"))
        assert "PY  - 2020\nT2  - Knots & Strings\nVL  - 12\n" in text
        assert "SP  - 345\nEP  - 356\n" in text
    else:
        [entry] = read_back(pith, text, form)
        wanted = {name: value for name, value in PUBLISHED.items()
                  if name != "issue" or kind == "article-journal"}
        assert {name: entry[name].title() for name in wanted} == wanted
        assert (entry["type"], entry["issued"]["date-parts"]) == (kind, [[2020]])
    assert paper.full_number in text and f"abs/{paper.id}" in text and paper.doi not in text
    row = pith.row("check", "--strict", "-", stdin=text, code=0)
    assert (row["verdict"], row["problems"]) == ("match", [])
    if form == "bibtex":
        assert r"Knots \& Strings" in bibtex(pith, text, "plain")
        typeset(pith)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("theirs, kind", [
    ("journal-article", "article-journal"), ("proceedings-article", "paper-conference")])
def test_a_publishers_doi_gives_the_published_work(pith, authority, cleanup, paper, form, theirs,
                                                   kind):
    crossref = cleanup.enter_context(Crossref(authority))
    crossref.add(paper.but(title="Kernels in <i>Print</i>"), "10.5555/k", "Knots &amp; Strings",
                 issue="3", type=theirs)
    cache(pith.use(crossref=crossref.endpoint), paper.but(dois=("10.5555/k",)))
    text = pith("cite", "--format", form, "10.5555/k", code=0).out
    assert "10.5555/k" in text and "Kernels in Print" in text
    assert_published(pith, text, form, paper, kind)
    assert "Knots" not in pith("cite", "--format", form, paper.id, code=0).out


def test_what_the_catalogs_say_of_a_doi_is_used_or_warned_of(pith, authority, cleanup, paper):
    crossref, openalex = (cleanup.enter_context(kind(authority)) for kind in (Crossref, OpenAlex))
    pith.use(crossref=crossref.endpoint, openalex=openalex.endpoint, retries=0)
    pith.load(make_bundle(paper, aliases=[("doi", "10.5555/k"), ("doi", "10.5555/down")]))
    crossref.add(paper, "10.5555/k")
    openalex.add(paper, "10.5555/k", retracted=True)
    result = pith("cite", "10.5555/k", code=0)
    assert order(result.out) == IN_ORDER and MARK not in result.out
    assert_mentions(result.err, "warning", "retracted")

    pith.write("a.bib", f"@article{{k, journal = {{J}}, eprint = {{{paper.id}}},"
                        " doi = {10.5555/invented}}")
    result = pith("cite", "a.bib", code=0)
    assert "invented" not in result.out and "not registered" in result.err

    for server in (crossref, openalex):
        server.always("*", answers.status(500))
    result = pith("cite", "10.5555/down", code=0)
    assert result.out.startswith("@misc") and "could not be checked" in result.err


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("head, kind", [
    ("article{k, journal", "article-journal"), ("inproceedings{k, booktitle", "paper-conference")])
def test_an_entry_keeps_its_venue(pith, paper, form, head, kind):
    cache(pith, paper)
    pith.write("a.bib", f"@{head} = {{Knots \\& Strings}}, volume = 12, number = 3, year = 2020,"
                        f" pages = {{345 -- 356}}, doi = {{10.5555/k}}, eprint = {{{paper.id}}}}}")
    result = pith("cite", "--keep-keys", "--format", form, "a.bib", code=0)
    assert "10.5555/k" in result.out and "warning" not in result.err
    assert_published(pith, result.out, form, paper, kind)


@pytest.mark.parametrize("form", ["bibtex", "biblatex"])
def test_any_venue_compiles_under_biber(pith, form):
    venues = [venue for venue in HOSTILE_TITLES if form == "bibtex" or venue.isascii()]
    ids = cache(pith, *make_papers(len(venues)))
    pith.write("marker.tex", r"\message{MARKER WAS READ}")
    pith.write("a.json", json.dumps([
        {"id": f"k{n}", "type": ("article-journal", "paper-conference", "chapter")[n % 3],
         "container-title": venue, "volume": venue, "publisher": venue, "page": "1-2",
         "URL": f"https://arxiv.org/abs/{each}"}
        for n, (each, venue) in enumerate(zip(ids, venues))]))
    made = biber(pith, pith("cite", "--keep-keys", "--format", form, "a.json", code=0).out)
    assert made.count(r"\entry{") == made.count(r"\field{pages}") == len(venues)


@pytest.mark.parametrize("form", ["bibtex", "biblatex"])
def test_other_venues_are_kept(pith, form):
    kept = [("article", {"journal": r"\apj"}), ("phdthesis", {"school": "Knot U."}),
            ("mastersthesis", {"school": "Knot U."}), ("book", {"publisher": "Moss Press"}),
            ("techreport", {"institution": "Knot Labs", "number": "7"}),
            ("incollection", {"booktitle": "Knots", "editor": "Moss, Abel and Di Writer",
                              "publisher": "Moss Press"})]
    ids = cache(pith, *make_papers(len(kept)))
    pith.write("a.bib", "".join(
        f"@{kind}{{k{n}, year = 2020, eprint = {{{ids[n]}}},"
        + ",".join(f"{name} = {{{value}}}" for name, value in given.items()) + "}\n"
        for n, (kind, given) in enumerate(kept)))
    text = pith("cite", "--keep-keys", "--format", form, "a.bib", code=0).out
    for (kind, given), entry in zip(kept, text.replace("journaltitle", "journal").split("\n\n"),
                                    strict=True):
        assert f"@{kind}{{" in entry and given.items() <= fields(entry).items()
        assert "{2020}" in entry
    if form == "bibtex":
        bibtex(pith, text, "plain")
        typeset(pith)
    else:
        biber(pith, text)


def test_a_name_of_one_letter_and_joint_collaborations(pith):
    ids = cache(pith, make_paper(authors=("Weinan E", "Bo Sample")),
                make_paper(1, authors=("the ZETA and ETA Collaborations",)))
    assert re.findall(r"author = \{(.*)\},", pith("cite", *ids, code=0).out) == [
        "E, Weinan and Sample, Bo", "{the ZETA and ETA Collaborations}"]


def test_invented_authors_are_warned_of(pith, paper):
    cache(pith, paper)
    pith.write("a.bib", f"@misc{{k, title = {{{paper.title}}}, eprint = {{{paper.id}}},"
                        " author = {Di Writer and Ed Scribe}}")
    result = pith("cite", "a.bib", code=0)
    assert order(result.out) == IN_ORDER
    assert_mentions(result.err, "warning", "a.bib:1", "authors are not")


def test_real_records(pith, samples):
    pith("import", *(samples / "registry").glob("*.json"), code=0)
    ids = [row["arxiv"] for row in pith.rows("list")]
    text = pith("cite", *ids, code=0).out
    assert bibtex(pith, text).count(r"\bibitem") == len(ids) == 3
    typeset(pith)
    assert [row["verdict"] for row in pith.rows("check", "refs.bib", code=0)] == 3 * ["match"]


@pytest.mark.parametrize("form", FORMATS)
def test_real_titles_and_authors(pith, samples, form):
    real = list(map(json.loads, (samples / "arxiv/snapshot-200.jsonl").read_text().splitlines()))
    papers = titled(" ".join(each["title"].split()) for each in real)
    pith.load(*map(make_record, papers))
    pith("index", "-", code=0, stdin="".join(
        snapshot_line(paper, authors=each["authors"]) for paper, each in zip(papers, real)))
    text = pith("cite", "--format", form, *(paper.id for paper in papers), code=0).out
    assert len(read_back(pith, text, form)) == len(papers) and MARK not in text
    assert [row["title"] for row in pith.rows("check", "-", stdin=text)
            if row["verdict"] != "match"] == []
    if form == "bibtex":
        assert bibtex(pith, text, "alpha").count(r"\bibitem") == len(papers)
        typeset(pith)


ACCENTED = ("Ana García", r"Luis Mart\'{\i}n", "Anaïs Benoît", "Jiří Dvořák", "Łucja Żak",
            "Işıl Çağlar", "Pál Erdős", "Jānis Līcis", "Åsa Sørensen", "Ewa Dąbek",
            "Ștefan Țara", "Đỗ Nguyễn", "Þór Guðni", "Mỹ Trần")


def test_plain_bst_shows_the_arxiv_id(pith, paper):
    cache(pith, paper)
    assert f"arXiv:{paper.versioned_id}." in bibtex(
        pith, pith("cite", paper.versioned_id, code=0).out, "plain")


def test_accents_work_in_bibtex_and_in_biber(pith):
    papers = [*titled([*TITLES, *HOSTILE_TITLES]), make_paper(99, title="«A»", authors=ACCENTED)]
    pith.write("marker.tex", r"\message{MARKER WAS READ}")
    text = pith("cite", *cache(pith, *papers), code=0).out
    assert r"Garc{\'i}a, Ana and Mart{\'i}n, Luis" in text
    assert read_back(pith, text, "bibtex")[-1]["author"][11]["family"] == "Nguyễn"
    bibtex(pith, text, "alpha")
    typeset(pith)
    (pith.directory / "paper.bbl").unlink()
    made = biber(pith, text)
    assert made.count(r"\entry{") == len(papers) and "family={García}" in made


def test_biblatex_is_plain_utf8(pith):
    paper = make_paper(title=r"Schr\"odinger & Poincaré on $\alpha_s$", authors=ACCENTED[:9],
                       submitted_at="2015-01-07T10:00:00Z")
    text = pith("cite", "--format", "biblatex", *cache(pith, paper), code=0).out
    entry = fields(text)
    assert entry["title"] == r"{Schrödinger \& Poincaré on $\alpha_s$}"
    assert entry["author"].startswith("García, Ana and Martín, Luis and Benoît, Anaïs and")
    assert (entry["date"], entry["eprint"], entry["eprinttype"]) == (
        "2015-01-07", paper.id, "arxiv")
    assert "family={Dvořák}" in biber(pith, text)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("doi", ["10.5555/a_b.1", "10.5555/(sici)1<2::aid>3.0.co;2-x"])
def test_a_publishers_doi_is_kept(pith, paper, form, doi):
    cache(pith, paper.but(dois=("10.5555/other", doi)))
    pith.write("both.bib", f"@article{{k, eprint = {{{paper.id}}}, doi = {{{doi}}}}}")
    for item in (doi, "both.bib"):
        text = pith("cite", "--format", form, item, code=0).out
        assert read_back(pith, text, form)[0]["DOI"] == doi and f"abs/{paper.id}" in text


def test_a_doi_that_is_not_the_papers_is_left_out_aloud(pith, paper):
    cache(pith, paper)
    pith.write("a.bib", f"@article{{k, eprint = {{{paper.id}}}, doi = {{10.5555/else}}}}")
    result = pith("cite", "a.bib", code=0)
    assert fields(result.out)["doi"] == paper.doi
    assert_mentions(result.err, "a.bib:1", "10.5555/else", "left out")


def test_an_id_of_another_paper_is_warned_of(pith, paper):
    pith.load(make_bundle(paper.but(version=1, title="An Early Draft")))
    cache(pith, paper)
    for title, wrong in (("Soil Moisture in Peru", True), ("sparse kernels on {GPU}s.", False),
                         ("An early draft", False), ("Sparse Kernels on GPUs II", True)):
        pith.write("a.bib", f"@misc{{k, title = {{{title}}}, eprint = {{{paper.id}}}}}")
        errors = pith("cite", "--quiet", "a.bib", code=0).err
        assert bool(errors) == wrong
        if wrong:
            assert_mentions(errors, "warning", "a.bib:1", "another paper", title, paper.title)


def test_identifiers_that_disagree_are_warned_of(pith):
    first, second = make_papers(2)
    cache(pith, first, second)
    pith.index(second.but(dois=("10.5555/second",)))
    pith.write("a.bib", f"@misc{{a, eprint = {{{first.id}}}, doi = {{10.5555/second}}}}\n"
                        f"@misc{{b, eprint = {{{first.id}}}, pith = {{{first.number}}}}}\n")
    result = pith("cite", "--quiet", "--keep-keys", "a.bib", code=0)
    assert_mentions(result.err, "a.bib:1", "another paper", second.id)
    assert "a.bib:2" not in result.err and "10.5555/second" not in result.out


@pytest.mark.parametrize("form", FORMATS)
def test_keep_keys(pith, form):
    first, second, third = cache(pith, *make_papers(3))
    pith.write("a.bib", "".join(f"@misc{{{key}, eprint = {{{eprint}}}}}\n" for key, eprint in (
        ("DBLP:conf/x/Ab_15", first), ("again", first), ("müller15", second), ("AGAIN", third))))
    result = pith("cite", "--keep-keys", "--format", form, "a.bib", third, code=0)
    assert [entry["id"] for entry in read_back(pith, result.out, form)] == [
        "DBLP:conf/x/Ab_15", "again", "müller15", f"arxiv:{third}"]
    assert_mentions(result.err, "a.bib:4", "left out", "AGAIN")


def test_a_kept_key_stays_a_key(pith, paper):
    cache(pith, paper)
    pith.write("a.json", json.dumps([{"id": "a b}, x = {\\y\n%", "type": "article",
                                      "URL": f"https://arxiv.org/abs/{paper.id}"}]))
    result = pith("cite", "--keep-keys", "a.json", code=0)
    assert re.fullmatch(r"[a-z=-]+", keys(result.out)[0]) and "key" in result.err
    assert bibtex(pith, result.out).count(r"\bibitem") == 1


def test_cite_by_title(pith, paper):
    cache(pith, paper)
    assert pith("cite", "--title", paper.title.lower(), code=0).out == pith("cite", paper.id).out


def test_affiliations_are_not_cited_as_authors(pith, paper):
    pith.load(make_bundle(paper, fields={
        "events.1.payload.graph_snapshot.paper.authors_text":
        "(2) Lunar Institute, 3) ((1) Polar Institute, Ada Example (1), Bo Sample (2"}))
    assert fields(pith("cite", paper.id, code=0).out)["author"] == "Example, Ada and Sample, Bo"


def test_a_terminal_is_told_where_pith_sty_comes_from(pith, paper):
    assert_mentions(pith.on_terminal("cite", "--format", "latex", *cache(pith, paper)),
                    "pith.sty", "registry")
