"""The README and the manual: they name everything, and their examples work."""

import json
import re
import shlex
import shutil
import subprocess
import tarfile

import pytest

from support import make_bundle, make_paper, snapshot_line
from support.catalogs import SemanticScholar
from support.server import reserve_port
from test_documents import pdf
from test_help import (CACHE_ACTIONS, COMMANDS, SOURCE, STATUSES, field_names, help_flags,
                       help_section)

DOCUMENTS = ["README", *sorted(f"man/{page.name}" for page in (SOURCE / "man").glob("*.[1-8]"))]
VERDICTS = "match other_version no_identifier not_covered title_mismatch unresolved".split()

# Examples that start so install software, need root or build the tree, and are not run.
EXEMPT = ("./bootstrap", "./configure", "autoreconf", "make", "sudo", ".ci/run")

# Each LIMIT_ of the headers, and how its row in the manual starts.
LIMIT_ROWS = {
    "DOCUMENT_BYTES": "A document", "JSON_VALUES": "JSON values", "JSON_DEPTH": "Depth",
    "EVENTS": "Events", "ALIAS_BYTES": "An alias", "ENTRY_BYTES": "A row",
    "SNAPSHOT_LINE_BYTES": "A line of a snapshot", "OAI_PAGE_BYTES": "A page of OAI-PMH",
    "CONFIG_BYTES": "The settings file", "REDIRECTS": "Redirects",
    "RETRY_AFTER_SECONDS": "A Retry-After", "BYTES_IN_FLIGHT": "Bodies in flight",
    "HINTS": "Hints used", "LEARNED_HOSTS": "Hinted hosts", "PAGE_LINKS": "Links followed",
    "WINDOW": "Inputs read ahead", "BLOCK_BYTES": "A paragraph", "INPUT_BYTES": "A file that is no",
    "CONVERT_SECONDS": "The time to convert", "BATCH_DOIS": "DOIs in one request",
    "PACK_RATIO": "A pack's expansion",
    "PACK_ALLOWANCE": ".*an allowance", "PACK_DOCUMENT_OVERHEAD": ".*each document counts",
    "PACK_WINDOW_LOG": "A pack's zstd window", "MANIFEST_BYTES": "A manifest",
    "MANIFEST_FILES": "Packs in a manifest", "INDEX_FILE_GIB": "A file of a mirror's index",
    "SHORT_WAIT_SECONDS": "A wait for one host", "WORKS": "Papers taken",
    "QUERY_BYTES": "Bytes of a title", "SUGGESTIONS": "Suggestions",
}

PAPERS = [make_paper(seed, id=arxiv_id, title=title, categories=("cs.PL",), updated="2025-06-01",
                     authors=("Ada Example", "Bo Vaswani"),
                     submitted_at=f"20{arxiv_id[:2]}-{arxiv_id[2:4]}-06T12:00:00Z")
          for seed, (arxiv_id, title) in enumerate([("2502.04063", "A Made-up Compiler Backend"),
                                                    ("2301.13062", "Attention Is All You Need")])]
PUBLISHED = "10.1038/nature12373"


def read(name):
    return (SOURCE / name).read_text()


def section(name, page="man/pith.1"):
    return re.search(rf"^\.Sh {name}\n(.*?)(?=^\.Sh |\Z)", read(page), re.M | re.S)[1]


def flags(text):
    """The flags that mdoc lines name; one Fl may serve several, separated by a comma or a bar."""
    lists = re.findall(r"\bFl (-?[\w-]+(?: [,|] -[\w-]+)*)", text)
    return {f"-{name}" for names in lists for name in names.split()[::2]}


def displays(name):
    """The literal displays of a page, as they are shown."""
    found = re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", read(name), re.M | re.S)
    return [text.replace(r"\&", "").replace(r"\-", "-").replace(r"\e", "\\") for text in found]


def examples(name):
    text = read(name) if name == "README" else "".join(displays(name))
    return re.findall(r"^\s*\$ (.*)", text.replace("\\\n", ""), re.M)


def variables():
    """Each setting that the environment can give, with its variables."""
    found = re.findall(r'\{ "([\w-]+)",[^{}]*\.environment = "(.*?)"', read("src/cli/options.c"))
    found += re.findall(r'"([\w-]+)",[\s\\]*"(PITH_\w+)"', read("src/catalog/catalog.h"))
    assert len(found) >= 21
    return {name: names.split() for name, names in found}


def test_commands_and_their_flags(pith):
    entries = re.split(r"^\.It Cm ", section("COMMANDS"), flags=re.M)[1:]
    assert {entry.split()[0] for entry in entries} == set(COMMANDS)
    preface = section("COMMANDS").split(".It Cm ")[0]
    sharing = preface.split("look papers up")[0].split()
    shared = flags(" ".join(re.findall(r"^\.It .*", preface, re.M)))
    for command in COMMANDS:
        heads = " ".join(entry.split("\n")[0] for entry in entries if entry.split()[0] == command)
        assert flags(heads) | (shared if command in sharing else set()) == set(
            help_flags(pith(command, "--help").out)), command
        assert command != "cache" or set(CACHE_ACTIONS) <= set(heads.split())


def test_options(pith):
    heads = " ".join(re.findall(r"^\.It .*", section("OPTIONS"), re.M))
    assert flags(heads) == set(help_flags(pith("--help").out))


def test_environment():
    for setting, names in variables().items():
        row = re.search(rf"^\.It Ev {names[0]} .*", section("ENVIRONMENT"), re.M)
        assert row and {f"-{setting}", *names} <= set(row[0].split()), setting
    code = "".join(path.read_text() for path in (SOURCE / "src" / "cli").glob("*.c"))
    assert [name for name in re.findall(r'(?:getenv\(|xdg_path\(s, )"(\w+)"', code)
            if name not in ("HOME", "TERM") and name not in read("man/pith.1")] == []


def test_settings():
    rows = re.findall(r"^\.It Ic (\S+)", section("DESCRIPTION", "man/pith-config.5"), re.M)
    assert set(rows) == set(variables()) - {"config"}


def test_fields(pith, scene):
    wanted = set(field_names(pith))
    for words in ("import bundle.json", "verify bundle.json", "resolve 2502.04063 x", "list",
                  "show 2502.04063", "check refs.bib", "search compiler", "fetch ids.txt"):
        wanted.update(*pith.rows(*words.split()))
    described = section("OUTPUT") + section("CHECK", "man/pith-check.1")
    named = " ".join(re.findall(r"\bLi (.*)", described)).split()
    assert wanted - set(named) == set()


def test_statuses_and_verdicts():
    rows = re.findall(r"^\.It (\d) Ta (\w+)", section("EXIT STATUS"), re.M)
    assert rows == list(zip("01123456", STATUSES))
    rows = re.findall(r"^\.It (\w+) Ta (\d)", section("CHECK", "man/pith-check.1"), re.M)
    assert rows == list(zip(VERDICTS, "000011"))


def test_limits():
    headers = "".join(path.read_text() for path in SOURCE.glob("src/*/*.h"))
    manual = "".join(map(read, DOCUMENTS))
    limits = re.findall(r"^#define LIMIT_(\w+) \(?(\d+)(?: \* ([KM])IB\))?$", headers, re.M)
    assert len(limits) == headers.count("#define LIMIT_")
    assert {name for name, _, _ in limits} == set(LIMIT_ROWS)
    for name, count, unit in limits:
        if name.endswith("_LOG"):
            count, unit = 2 ** int(count) >> 20, "M"
        value = f"{int(count):,}" + (f" {unit}iB" if unit else "( seconds| GiB)?")
        assert re.search(rf"^\.It {LIMIT_ROWS[name]}.* Ta {value}$", manual, re.M), name


def test_main_page_is_short():
    if not shutil.which("mandoc"):
        pytest.skip("mandoc is not installed")
    page = subprocess.run(["mandoc", "-Tascii", SOURCE / "man" / "pith.1"], capture_output=True)
    assert 1000 < len(page.stdout.split()) <= 3500


@pytest.mark.parametrize("name", DOCUMENTS)
def test_no_placeholder_is_left(name):
    assert re.findall(r"@[A-Z_]+@", read(name)) == []


@pytest.fixture
def scene(pith, registry, arxiv, authority, data, cleanup):
    """Prepares what the examples name, and returns a function that runs one in a shell.

    The pith that the shell finds ends each command line with the loopback sources, and has any
    other host sent to a proxy on a port where nothing listens.
    """
    arxiv.add(*PAPERS)
    bundles = [registry.add(paper) for paper in PAPERS]
    scholar = cleanup.enter_context(SemanticScholar(authority))
    scholar.add(PAPERS[0], PUBLISHED)
    scholar.add(PAPERS[1])
    real = (data / "2502.04063.record.json").read_bytes()
    number = json.loads(real)["pith_number"].rpartition(":")[2]
    for name in (number, number[:8]):
        registry.put("record", name, real)

    ids = "".join(f"{paper.id}\n" for paper in PAPERS)
    entry = f"@misc{{a, title = {{{PAPERS[1].title}}}, eprint = {{{PAPERS[1].id}}}}}\n"
    typeset = pdf(["References", f"[1] A. Example. {PAPERS[1].title}. arXiv:{PAPERS[1].id}"])
    for name, content in {
        "ids.txt": ids, "reading-list.txt": f"# to read\n{ids}", "papers.csv": f"eprint\n{ids}",
        "refs.bib": entry, "old.bib": entry,
        "paper.bbl": f"\\bibitem{{a}} {PAPERS[1].title}. arXiv:{PAPERS[1].id}\n",
        "arxiv-metadata-oai-snapshot.json": "".join(map(snapshot_line, PAPERS)),
        "bundle.json": bundles[0], "paper.pdf": typeset, "manuscript.pdf": typeset,
    }.items():
        pith.write(name, content)
    with tarfile.open(pith.directory / "source.tar.gz", "w:gz") as archive:
        archive.add(pith.directory / "paper.bbl", "paper.bbl")

    closed = cleanup.enter_context(reserve_port()).getsockname()[1]
    shim = pith.write("bin/pith", f"""#!/bin/sh
        export https_proxy=http://127.0.0.1:{closed} no_proxy=127.0.0.1
        exec {shlex.quote(str(pith.binary))} "$@" \\
            --registry {registry.url} --arxiv {arxiv.endpoint} --hints off \\
            --semantic-scholar {scholar.endpoint}\n""")
    shim.chmod(0o755)

    def run(line):
        if line.startswith(EXEMPT) or (".pdf" in line and not shutil.which("pdftotext")):
            return
        assert line.startswith(("pith ", "tar ")), f"neither runnable nor exempt: {line}"
        line = line.replace("https://pith.lab.example", "/srv/pith").replace("/srv/", "srv/")
        assert not re.search(r"[ <>=]/", line), f"a path outside the scratch folder: {line}"
        env = pith.env | {"PATH": f"{shim.parent}:{pith.env['PATH']}"}
        done = subprocess.run(["sh", "-ec", line], cwd=pith.directory, env=env, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        assert done.returncode == 0 and "warning" not in done.stderr, f"{line}\n{done.stderr}"
    return run


@pytest.fixture
def exported(new_pith, tmp_path):
    """The folder that stands for /srv/pith, made from another cache."""
    other = new_pith()
    other.load(*map(make_bundle, PAPERS))
    (tmp_path / "srv").mkdir()
    other("export", tmp_path / "srv" / "pith", code=0)
    other.index(*PAPERS)
    other("export", "--packs", tmp_path / "srv" / "pith", code=0)
    other("pack", tmp_path / "everything.pack", code=0)
    return tmp_path / "srv" / "pith"


@pytest.mark.parametrize("name", [
    name for name in DOCUMENTS if examples(name) or name in ("README", "man/pith.1")])
def test_examples_of_a_document(pith, scene, exported, name):
    pith("import", exported / "pith" / PAPERS[1].id, code=0)
    for line in examples(name):
        scene(line)
    cited = PAPERS[1] if name == "man/pith-check.1" else PAPERS[0]
    assert cited.full_number in pith.cached()


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_examples_of_the_help(pith, scene, exported, command):
    if command == "sync":
        pith.use(mirrors=f"file://{exported}")
    lines = help_section(pith(*command.split(), "--help").out, "Examples")
    assert lines
    for line in lines:
        if command in ("search", "pack", "export", "cache"):
            pith("import", exported / "pith", code=0)
        scene(line)


def nginx_example():
    """The directives of the manual's server block."""
    [block] = [text for text in displays("man/pith-cache.5") if text.startswith("server {")]
    return dict(re.findall(r"^\s+(\w+) (.*)$", block, re.M))


def configured(pith, text):
    """Gives pith the settings, once they are seen to leave no live host to ask."""
    settings = dict(re.findall(r"^([\w-]+) = (.*)", text, re.M))
    assert settings.get("offline") == "yes" or all(
        settings.get(name) == "off" for name in ("registry", "arxiv", "hints"))
    assert all(url.startswith(("file:///", "https://127.0.0.1:"))
               for url in re.findall(r"\w+://\S+", text))
    return pith.use(config=pith.write("config", text), cacert=None)


@pytest.mark.parametrize("text", [text for text in displays("man/pith-config.5")
                                  if "mirror" in text],
                         ids=lambda text: text.split("\n")[0])
def test_settings_and_nginx_examples(pith, exported, authority, new_nginx, text):
    directives = nginx_example()
    assert directives["root"] == "/srv/pith;" and directives["listen"] == "443 ssl http2;"
    supplied = ("listen", "root", "ssl_certificate", "ssl_certificate_key")
    nginx = new_nginx(exported, directives="".join(
        f"{name} {value}" for name, value in directives.items() if name not in supplied))
    text = text.replace(f"https://{directives['server_name'][:-1]}", nginx.url)
    text = re.sub(r"/etc/\S+\.pem", str(authority.ca), text.replace("/srv/pith", str(exported)))
    row = configured(pith, text).row("resolve", PAPERS[0].id, code=0)
    assert (row["pith_number"], row["verified"]) == (PAPERS[0].full_number, "bundle")
    assert row["origin"].startswith(re.search(r"^mirror = (\S+)", text, re.M)[1])
