"""PDFs, word processors' files, notebooks, workbooks and gzip, which are converted to text."""

import gzip
import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
import zipfile

import pytest

from support import assert_mentions, make_bundle, make_paper

AUTHORS = ("Ada Example", "Bo Sample")
ONE, TWO = PAPERS = [
    make_paper(n, title=title, authors=AUTHORS) for n, title in enumerate((
        "Sparse Kernels for Graphs", "Strings on a Lattice with Very Long Range Couplings"))]
REFERENCES = [f"Ada Example and Bo Sample. 2015. {ONE.title}. arXiv:{ONE.id}.",
              "Zed Nobody and Yan Invented. 2015. Quantum Summaries of Imaginary Llamas.",
              f"Ada Example and Bo Sample. 2015. {TWO.title}."]
MARKDOWN = "We like it.\n\n# References\n\n" + "".join(
    f"[{n}] {each}\n\n" for n, each in enumerate(REFERENCES, 1))
BIBTEX = f"@misc{{a, title = {{{ONE.title}}}, author = {{{' and '.join(AUTHORS)}}}}}\n"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def pdf(*pages, trailer=""):
    """A PDF with those lines on each page.  Poppler does without its table of offsets."""
    kids = " ".join(f"{10 + 2 * n} 0 R" for n in range(len(pages)))
    objects = {1: "<</Type/Catalog/Pages 2 0 R>>",
               2: f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
               3: "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
    for n, lines in enumerate(pages):
        text = "BT /F 9 Tf 12 TL 50 750 Td " + " ".join(f"({line})'" for line in lines) + " ET"
        objects[10 + 2 * n] = ("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]"
                               f"/Resources<</Font<</F 3 0 R>>>>/Contents {11 + 2 * n} 0 R>>")
        objects[11 + 2 * n] = f"<</Length {len(text)}>>\nstream\n{text}\nendstream"
    return ("%PDF-1.4\n" + "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in objects.items())
            + f"trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n").encode()


PAPER = pdf(["Our Paper", "We like it.", "1"],
            ["Our Paper", "References", *REFERENCES[:2], REFERENCES[2][:50], "2"],
            ["Our Paper", REFERENCES[2][50:], "3"])


def workbook(**sheets):
    """An .xlsx file with those rows on each sheet."""
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    numbered = list(enumerate(sheets, 1))
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types></Types>")
        archive.writestr("xl/workbook.xml", f'<workbook xmlns="{main}" xmlns:r="{links}"><sheets>'
                         + "".join(f'<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>'
                                   for n, name in numbered) + "</sheets></workbook>")
        archive.writestr("xl/_rels/workbook.xml.rels", "<Relationships>" + "".join(
            f'<Relationship Id="rId{n}" Type="{links}/worksheet" Target="worksheets/sheet{n}.xml"/>'
            for n, _ in numbered) + "</Relationships>")
        for n, name in numbered:
            rows = "".join(f'<row r="{y}">' + "".join(
                f'<c r="{x}{y}" t="inlineStr"><is><t>{cell}</t></is></c>'
                for x, cell in zip("ABC", row)) + "</row>" for y, row in enumerate(sheets[name], 1))
            archive.writestr(f"xl/worksheets/sheet{n}.xml",
                             f'<worksheet xmlns="{main}"><sheetData>{rows}</sheetData></worksheet>')
    return out.getvalue()


@pytest.fixture(autouse=True)
def cached(pith):
    pith.load(*map(make_bundle, PAPERS))


def found(result):
    return [row.get("arxiv") for row in result.rows]


def run(pith, *arguments, path=os.environ["PATH"], **options):
    return pith.json(*arguments, env={"PATH": path}, **options)


def impostor(pith, script):
    """A PATH in which pdftotext is this script."""
    pith.write("bin/pdftotext", f"#!/bin/sh\n{script}\n").chmod(0o755)
    return f"{pith.directory}/bin:{os.environ['PATH']}"


@needs("pdftotext")
def test_pdf_is_read_by_every_command_whatever_its_name(pith):
    pith.write("-v; x", PAPER)
    assert found(run(pith, "check", "./-v; x", code=0)) == [ONE.id, None, TWO.id]
    assert found(run(pith, "check", "-", stdin=gzip.compress(PAPER))) == [ONE.id, None, TWO.id]
    assert found(run(pith, "fetch", "./-v; x", code=0)) == [ONE.id]
    assert ONE.number in pith("cite", "./-v; x", env={"PATH": os.environ["PATH"]}, code=0).out
    assert found(run(pith, "pack", "paper.pack", "./-v; x", code=0)) == [ONE.id]


@needs("pandoc")
@pytest.mark.parametrize("kind", ["docx", "odt", "ipynb"])
def test_pandoc_reads_the_rest(pith, kind):
    subprocess.run(["pandoc", "-t", kind, "-o", pith.directory / "saved"], check=True,
                   input=MARKDOWN.encode(), capture_output=True)
    assert found(run(pith, "check", "saved", code=0)) == [ONE.id, None, TWO.id]


@needs("xlsx2csv")
def test_every_sheet_of_a_workbook_is_read(pith):
    pith.write("saved", workbook(First=[("Title", "arXiv"), ("One", ONE.id)],
                                 Sums=[("Year", "Notes"), ("2015", "two")],
                                 Second=[("Link",), (f"https://arxiv.org/abs/{TWO.id}",)]))
    result = run(pith, "fetch", "saved", code=0)
    assert [(row["arxiv"], row["line"]) for row in result.rows] == [(ONE.id, 2), (TWO.id, 2)]
    assert_mentions(result.err, "Sums", "passed over")
    pith.write("saved", workbook(Sums=[("Year", "Notes"), ("2015", "two")]))
    assert "--column" in run(pith, "fetch", "saved", code=2).row["error"]


def test_gzip_needs_no_program(pith):
    pith.write("ids.gz", b"".join(gzip.compress(f"{paper.id}\n".encode()) for paper in PAPERS))
    assert found(run(pith, "fetch", "ids.gz", path="", code=0)) == [ONE.id, TWO.id]


def test_converted_file_is_never_rewritten(pith):
    content = gzip.compress(BIBTEX.encode(), compresslevel=0)
    path = pith.write("refs.bib.gz", content)
    assert found(run(pith, "check", path, code=0)) == [ONE.id]
    pith("check", "--fix", path)
    pith("fetch", "--failed", path, path, code=2)
    assert path.read_bytes() == content


def tarball():
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("paper.bbl"))
    return out.getvalue()


@pytest.mark.parametrize("content, facts", [
    (PAPER, ["PDF", "pdftotext", "poppler-utils"]),
    (b"PK\3\4word/document.xml", ["Word", "package pandoc"]),
    (json.dumps({"cells": [{"cell_type": "raw"}]}).encode(), ["notebook", "package pandoc"]),
    (workbook(), ["Excel", "package xlsx2csv"]),
    (b"PK\3\4other", ["archive", "unpack"]),
    (b"\xd0\xcf\x11\xe0" + bytes(99), ["encrypted", ".docx"]),
    (gzip.compress(BIBTEX.encode())[:-9], ["gzip", "cut short"]),
    (gzip.compress(BIBTEX.encode())[:-8] + bytes(8), ["gzip", "damaged"]),
    (tarball(), ["tar", "*.bbl"]),
], ids="pdf docx ipynb xlsx zip doc cut damaged tar".split())
def test_file_that_cannot_be_converted_says_what_to_do(pith, content, facts):
    pith.write("saved", content)
    assert_mentions(run(pith, "check", "saved", path="/nonesuch", code=2).err, "saved", *facts)


@needs("pdftotext")
@pytest.mark.parametrize("content, fact", [
    (pdf([], []), "scan"), (PAPER[:60], "damaged"), (pdf(["Dear Dee"]), "no references"),
    (pdf(["x"], trailer=f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})"
                        f"/U({'u' * 32})>>"), "encrypted"),
], ids="scanned cut letter encrypted".split())
def test_pdf_with_nothing_to_read_says_why(pith, content, fact):
    pith.write("saved", content)
    assert_mentions(run(pith, "check", "saved", code=2).err, "saved", fact)


def test_output_of_a_converter_is_bounded(pith):
    pith.write("saved", PAPER)
    result = run(pith, "check", "saved", path=impostor(pith, "exec cat /dev/zero"), code=2)
    assert_mentions(result.err, "limit", "256 MiB")


def test_converter_ends_with_pith(pith):
    pith.write("saved", PAPER)
    os.mkfifo(pith.directory / "pid")
    process = pith.start("check", "saved",
                         env={"PATH": impostor(pith, "echo $$ > pid; exec sleep 60")})
    pid = int((pith.directory / "pid").read_text())
    process.kill(signal.SIGTERM)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_two_known_papers_in_one_block_are_two_references(pith):
    pith.write("refs.txt", f"References\nA. Example and B. Sample. {ONE.title}, 2015. "
                           f"A. Example and B. Sample. {TWO.title}, 2015.\n")
    assert found(run(pith, "check", "refs.txt", code=0)) == [ONE.id, TWO.id]
