"""`import`, and looking after what it stored: `list` and `cache path|stats|remove`."""

import json
import os
import re

import pytest

from support import (assert_mentions, colliding_papers, damage, encode, make_bundle, make_paper,
                     make_papers, make_record, make_state)

BOM = b"\xef\xbb\xbf"
SAVED = {
    "pretty": lambda document: json.dumps(document, indent=2, ensure_ascii=False).encode() + b"\n",
    "sorted-escaped": lambda document: json.dumps(document, indent="\t", sort_keys=True).encode(),
    "unindented": lambda document: json.dumps(document, indent=0).encode(),
    "crlf": lambda document: json.dumps(document, indent=4).replace("\n", "\r\n").encode(),
    "bom": lambda document: BOM + encode(document),
    "bom-crlf": lambda document: BOM + json.dumps(document, indent=1).replace(
        "\n", "\r\n").encode() + b"\r\n\r\n",
    "blank-lines": lambda document: b"\n\n  " + encode(document) + b"\n\n",
}


def numbers(*papers):
    return sorted(paper.full_number for paper in papers)


@pytest.mark.parametrize("variant", SAVED)
def test_saved_variant_verifies_like_the_original(pith, variant):
    papers = [paper.but(title="Na\u00efve sets") for paper in make_papers(3)]
    documents = [make(paper) for make, paper in zip((make_bundle, make_state, make_record), papers)]
    paths = [pith.write(f"{at}.txt", SAVED[variant](each)) for at, each in enumerate(documents)]
    for command in ("verify", "import"):
        rows = pith.rows(command, *paths, code=0)
        assert [row["verified"] for row in rows] == ["bundle", "record", "record"]
        assert [row["input"] for row in rows] == list(map(str, paths))
    assert pith.cached() == numbers(*papers)
    assert pith("show", "--bundle", papers[0].id).stdout == paths[0].read_bytes()
    assert pith.row("import", "-", stdin=paths[0].read_bytes())["status"] == "ok"


@pytest.mark.parametrize("command", ["verify", "import"])
@pytest.mark.parametrize("page", [
    '<!DOCTYPE html>\n<html><body>\n<a href="/pith/{other}">related</a>\n<h1>{number}</h1>\n'
    '<pre>{{"canonical_record": {{}}}}</pre></body></html>\n',
    "Pith Number\n{number}\nA title\nDownload bundle\n"], ids=["html", "text"])
def test_saved_page_names_the_number_to_fetch(pith, paper, command, page):
    path = pith.write("page.json", page.format(number=paper.full_number,
                                               other=make_paper(1).number))
    assert_mentions(pith.row(command, path, code=4)["error"], "no signature", paper.number)


@pytest.mark.parametrize("name", ["-", "lines.txt"])
def test_json_lines_give_a_row_each_and_a_bad_line_costs_only_itself(pith, name):
    one, bad, two = make_papers(3)
    data = BOM + b"\r\n".join([
        encode(make_bundle(one)), b"", encode(damage(make_bundle(bad), "built_at")),
        encode(make_bundle(bad))[:999], encode(make_record(two))])
    pith.write("lines.txt", data)
    rows = pith.rows("import", name, stdin=data if name == "-" else b"", code=4)
    assert [(row["input"], row["line"], row["status"]) for row in rows] == [
        (name, 1, "ok"), (name, 3, "rejected"), (name, 4, "rejected"), (name, 5, "ok")]
    assert pith.cached() == numbers(one, two)


def test_cut_first_line_does_not_cost_the_rest(pith):
    bad, *good = make_papers(3)
    lines = [encode(make_bundle(bad))[:999], *(encode(make_bundle(each)) for each in good)]
    assert "lines.jsonl:1" in pith("import", pith.write("lines.jsonl", b"\n".join(lines)),
                                   code=4).err
    assert pith.cached() == numbers(*good)


def test_folder_is_read_recursively_by_content(pith):
    papers = make_papers(4)
    pith.write("saved/no-extension", make_bundle(papers[0]))
    pith.write("saved/a/b/paper.pdf", make_state(papers[1]))
    pith.write("saved/.hidden/two", b"\n".join(encode(make_record(each)) for each in papers[2:]))
    others = {"notes.txt": "to read\n", "package.json": '{"name": "x"}', "photo": b"\xff\xd8\0"}
    for name, content in others.items():
        pith.write(f"saved/{name}", content)
    os.mkfifo(pith.directory / "saved/pipe")
    (pith.directory / "saved/a/loop").symlink_to("..")
    assert_mentions(pith("import", "saved", code=0, timeout=20).err, "skip", *others)
    assert pith.cached() == numbers(*papers)


def test_damaged_document_in_a_folder_is_rejected_not_skipped(pith, paper):
    pith.write("saved/cut.json", encode(make_bundle(paper))[:5000])
    row = pith.row("import", "saved", code=4)
    assert (row["input"], row["status"]) == ("saved/cut.json", "rejected")


def test_half_a_file_from_a_killed_export_is_skipped(pith, paper):
    text = encode(make_bundle(paper))
    pith.write("tree/bundle.json", text)
    pith.write("tree/.pith-123.tmp", text[:8192])
    assert_mentions(pith("import", "tree", code=0).err, ".pith-123.tmp", "skipped")
    assert pith.cached() == numbers(paper)


@pytest.mark.parametrize("content, fact", [("to read\n", "expected a bundle"), ("", "empty")])
def test_named_file_that_is_no_document_is_rejected(pith, content, fact):
    assert_mentions(pith("import", pith.write("notes.txt", content), code=4).err, "notes.txt", fact)


def test_missing_file_costs_only_itself(pith, paper):
    result = pith("import", "absent.json", pith.write("good.json", make_bundle(paper)))
    assert result.code != 0
    assert_mentions(result.err, "absent.json", "no such file")
    assert pith.cached() == numbers(paper)


def test_importing_again_is_harmless(pith, paper):
    path = pith.write("one.json", make_bundle(paper))
    for _ in range(2):
        rows = pith.rows("import", path, path, code=0)
        assert [row["origin"] for row in rows] == [str(path), str(path)]
    assert pith.cached() == numbers(paper)


def test_store_compresses_and_grows(pith):
    papers = make_papers(500)
    lines = b"\n".join(encode(make_bundle(paper)) for paper in papers)
    pith("import", "-", stdin=lines, code=0)
    assert pith.cached() == numbers(*papers)
    used = sum(path.stat().st_blocks * 512 for path in pith.cache.rglob("*"))
    assert 1 << 20 < used < len(lines) / 2


def test_list_gives_the_rows_of_resolve(pith, paper):
    assert pith.rows("list", code=0) == []
    other = make_paper(1)
    pith.load(make_bundle(paper), make_record(other))
    for row in pith.rows("list", code=0):
        resolved = pith.row("resolve", row["pith_number"])
        for name in resolved.keys() - {"input", "alias", "matched_by"}:
            assert row[name] == resolved[name]
    lines = pith("list", code=0).lines
    for each, level in ((paper, "bundle"), (other, "record")):
        [line] = [line for line in lines if each.id in line]
        assert_mentions(line, each.number[:8], each.title, level)


def test_cache_stats_counts_what_is_cached(pith):
    pith("cache", "stats", code=0)
    papers = make_papers(29)
    pith.load(*map(make_bundle, papers[:11]), *map(make_record, papers[11:18]))
    pith.index(*papers)
    assert {11, 7, 29} <= {value for value in pith.row("cache", "stats", code=0).values()
                           if isinstance(value, int)}
    assert {"11", "7", "29"} <= set(re.findall(r"\b\d+\b", pith("cache", "stats", code=0).out))


def test_cache_remove_forgets_every_alias_of_that_record_only(pith, registry, paper):
    other = make_paper(1)
    pith.load(make_bundle(paper, aliases=[("doi", "10.5555/x")]), make_bundle(other))
    pith("cache", "remove", paper.number[:8], code=0)
    statuses = pith.json("resolve", "--offline", *paper.aliases, "10.5555/x").statuses
    assert set(statuses) == {"not_cached"}
    assert pith.cached() == numbers(other)
    assert paper.id in pith("cache", "remove", paper.id, other.id, code=1).err
    assert pith.cached() == []
    assert registry.connections == 0


def test_removing_the_latest_version_uncovers_the_one_before(pith, paper):
    pith.load(make_bundle(paper), make_bundle(paper.but(version=2)))
    pith("cache", "remove", f"{paper.id}v2", code=0)
    assert pith.row("resolve", paper.id, code=0)["version"] == 1


def test_cache_remove_does_not_guess(pith):
    papers = colliding_papers()
    pith.load(*map(make_bundle, papers))
    pith("cache", "remove", papers[0].number[:8], code=3)
    pith("cache", "remove", "2502.0406", code=2)
    assert pith.cached() == numbers(*papers)


def test_indented_documents_may_follow_one_another(pith):
    papers = make_papers(4)
    texts = [json.dumps(make_bundle(paper), indent=indent).encode()
             for paper, indent in zip(papers, (0, 2, None, "\t"))]
    rows = pith.rows("import", "-", stdin=b"\n".join(texts), code=0)
    assert [row["line"] for row in rows] == [
        1 + sum(text.count(b"\n") + 1 for text in texts[:at]) for at in range(4)]
    assert [pith("show", "--bundle", paper.id).stdout.rstrip() for paper in papers] == texts


@pytest.mark.parametrize("name", ["saved", "saved/", "link"])
def test_folder_is_read_in_order_of_name_under_the_name_given(pith, name):
    for letter, paper in zip("dbeac", make_papers(5)):
        pith.write(f"saved/{letter}/x.json", make_record(paper))
    (pith.directory / "link").symlink_to("saved")
    assert [row["input"] for row in pith.rows("import", name, code=0)] == [
        f"{name.rstrip('/')}/{letter}/x.json" for letter in "abcde"]
