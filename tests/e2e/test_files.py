"""Lists, tables and bibliographies, as people save them, through `pith fetch`."""

import codecs
import json
import re

import pytest

import harm
from harm import answered, numbers, papers

A, B, C = THREE = papers(3)
DECOY = papers(1, 3)[0]

LIST = f"# Lesegruppe für März\n{A.id}\n\n  https://arxiv.org/abs/{B.id}v1  \n{C.full_number}\n"
TABLE = (f'Title,Year,arXiv ID,Notes\n"Étale, and ""so"" on",2015,{A.id},\n'
         f'Second,2015,{B.id},"two\nlines"\n,,,\nThird,2015,{C.id},keywords\n')
BIBTEX = f"""% Saved by Zoë
@string{{jn = "Journal of Notes"}}
@article{{one, title = {{A {{nested}} title}}, journal = jn,
  eprint = {{{A.id}}}, archivePrefix = {{arXiv}}}}
@comment{{not an entry}}
@Article{{two, abstract = {{We improve on arXiv:{DECOY.id}.}},
  Journal = "arXiv preprint arXiv:{B.id}"}}
@online{{three, url = {{https://arxiv.org/pdf/{C.id}v1.pdf}}}}
"""
RIS = (f"TY  - JOUR\nTI  - Étale\nUR  - https://arxiv.org/abs/{A.id}\nER  - \n\n"
       f"TY  - JOUR\nAB  - See arXiv:{DECOY.id}\nDO  - {B.doi}\nER  - \n\n"
       f"TY  - GEN\nDO  - 10.1145/123.456\nUR  - http://arxiv.org/abs/{C.id}\nER  - \n")
CSL = json.dumps([
    {"id": "ABCD2345", "type": "article", "title": "Étale", "DOI": A.doi},
    {"id": "two", "abstract": f"arXiv:{DECOY.id}", "URL": f"https://arxiv.org/abs/{B.id}"},
    {"id": "three", "DOI": "10.1145/123.456", "URL": f"https://arxiv.org/abs/{C.id}"},
], indent=1, ensure_ascii=False)
SAMPLES = {"list": LIST, "table": TABLE, "bibtex": BIBTEX, "ris": RIS, "csl": CSL}


@pytest.fixture(autouse=True)
def cached(pith):
    harm.store(pith, [*THREE, DECOY])


def fetch(pith, content, *options, code=0):
    """The file's name says nothing of its format."""
    return pith.json("fetch", *options, pith.write("saved.dat", content).name, code=code)


@pytest.mark.parametrize("kind", SAMPLES)
def test_every_encoding_and_line_end_reads_alike(pith, kind):
    plain = fetch(pith, SAMPLES[kind])
    assert answered(plain) == numbers(THREE)
    for mark, encoding in ((b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (b"", "latin-1"),
                           (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"),
                           (b"", "utf-16-le")):
        for end in ("\n", "\r\n", "\r"):
            content = mark + SAMPLES[kind].replace("\n", end).encode(encoding)
            assert fetch(pith, content).rows == plain.rows, (mark, encoding, end)


@pytest.mark.parametrize("kind", SAMPLES)
def test_standard_input_is_recognised_too(pith, kind):
    assert answered(pith.json("fetch", "-", stdin=SAMPLES[kind], code=0)) == numbers(THREE)


@pytest.mark.parametrize("kind, expected", [("list", [2, 4, 5]), ("table", [2, 3, 6])])
def test_lines_are_counted_in_the_file(pith, kind, expected):
    assert [row["line"] for row in fetch(pith, SAMPLES[kind]).rows] == expected


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("top", [[], ["Title,arxiv,Year"], ["Title,Where,Year"],
                                 ["Reading list,,", ",,", "Title,arXiv ID,Year"],
                                 ["Reading list", "", "Title,DOI,Year"]],
                         ids=["bare", "named", "by content", "padded title", "title"])
def test_identifier_column_is_found(pith, separator, top):
    rows = [*top, *(f"Some words,{paper.doi},2015" for paper in THREE)]
    assert answered(fetch(pith, harm.lines(rows).replace(",", separator))) == numbers(THREE)


def test_column_can_be_chosen(pith):
    table = f"arxiv,Cites\n{A.id},{B.id}\n{A.id},{C.id}\n"
    assert answered(fetch(pith, table)) == numbers([A, A])
    assert answered(fetch(pith, table, "--column", "cites")) == numbers([B, C])
    result = pith("fetch", "--column", "nonesuch", "saved.dat", code=2)
    assert "nonesuch" in result.err and "Cites" in result.err


def test_short_number_in_a_table_needs_a_label_or_a_named_column(pith):
    key = DECOY.number[:8]
    assert answered(fetch(pith, f"Key,Url\n{key},https://arxiv.org/abs/{A.id}\n")) == numbers([A])
    assert answered(fetch(pith, f"Title,Pith Number\nOne,{key}\n")) == numbers([DECOY])
    assert answered(fetch(pith, f"Title,Where\nOne,pith:{key}\n")) == numbers([DECOY])
    assert DECOY.number not in fetch(pith, f"Key,Title\n{key},One\n", code=2).out


@pytest.mark.parametrize("fields", [
    "EPRINT = {%s}, EPRINTTYPE = {arxiv}",
    "eprint = {%s}",
    "doi = {10.48550/arXiv.%s}",
    "doi = {10.1145/123.456}, url = {https://arxiv.org/abs/%s}",
    "journal = {CoRR}, volume = {abs/%s}",
    "howpublished = {\\url{https://arxiv.org/abs/%s}}",
    "note = {Preprint, arXiv:%s [cs.LG]}",
    f"eprint = {{{DECOY.id}}}, eprinttype = {{jstor}}, note = {{arXiv:%s}}",
    f"keywords = {{{DECOY.number[:8]}}}, eprint = {{%s}}",
])
def test_entry_gives_its_own_identifier(pith, fields):
    assert answered(fetch(pith, f"@misc{{key,\n  {fields % A.id}\n}}\n")) == numbers([A])


def test_identifier_is_never_taken_from_an_abstract_or_a_key(pith):
    content = (f"@misc{{{DECOY.number[:8]}, abstract = {{arXiv:{DECOY.id}}}}}\n"
               f"@misc{{two, eprint = {{{A.id}}}}}\n")
    assert answered(fetch(pith, content, code=2)) == ["invalid", A.full_number]


@pytest.mark.parametrize("content", [
    f"@misc{{a, eprint = {{{A.id}}}}}\n@misc{{b, title = {{{{open,\n"
    f"@misc{{c, eprint = {{{C.id}}}}}\n",
    f'[{{"DOI": "{A.doi}"}},\n{{"DOI": oops}},\n{{"DOI": "{C.doi}"}}]\n',
    f"title,arxiv\nOne,{A.id}\nTwo,to follow\nThree,{C.id}\n",
], ids=["bibtex", "csl", "table"])
def test_broken_entry_costs_only_itself(pith, content):
    result = fetch(pith, content, code=2)
    assert answered(result) == [A.full_number, "invalid", C.full_number]
    line = result.rows[1]["line"]
    assert line == (3 if content.startswith("title") else 2)
    assert re.search(rf"saved\.dat\W+(line )?{line}\b", pith("fetch", "saved.dat").err)


@pytest.mark.parametrize("cell, readings", [
    ("1501.0001", ["1501.00010", "1501.00001"]),
    ("704.0001", ["0704.0001"]),
    ("1501,00001", ["1501.00001"]),
])
def test_id_that_a_spreadsheet_damaged_is_refused_by_name(pith, registry, cell, readings):
    result = fetch(pith, f"title;arxiv\nOne;{cell}\nTwo;{B.id}\n", code=2)
    assert answered(result) == ["invalid", B.full_number]
    assert result.rows[0]["input"] == cell
    assert all(reading in result.rows[0]["error"] for reading in readings), result
    assert not registry.log


@pytest.mark.parametrize("content", [b"%PDF-1.7\n\0\1\2\xff" * 99, b"PK\3\4\24\0\0\0\10\0" * 99],
                         ids=["pdf", "zip"])
def test_binary_file_is_refused_by_name(pith, content):
    result = pith("fetch", pith.write("saved.dat", content), code=2)
    assert "saved.dat" in result.err and len(result.err.splitlines()) < 5, result
