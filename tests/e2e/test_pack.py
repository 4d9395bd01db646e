"""`pith pack`, and `import` of a pack from a file, a pipe or a folder."""

import json
import random
import shutil
import subprocess

import pytest

import harm
from harm import numbers, papers
from support import assert_mentions, damage, encode, make_bundle, make_record
from support.packs import compress, decompress

BOM = b"\xef\xbb\xbf"
END_MARK = 14   # bytes


def listed(pith):
    return sorted(row["pith_number"] for row in pith.rows("list", code=0))


def packed(pith, *items, code=0):
    return pith("pack", "-", *items, code=code).stdout


def test_documents_keep_their_bytes_and_jq_reads_them(pith, new_pith):
    chosen = papers(6)
    bundles = [harm.bundle(paper) for paper in chosen]
    saved = [encode(bundles[0]), json.dumps(bundles[1], indent=2).encode() + b"\n",
             json.dumps(bundles[2], indent=0).encode(), b"\n\n  " + encode(bundles[3]) + b" \n\n",
             BOM + json.dumps(bundles[4], indent=1).replace("\n", "\r\n").encode() + b"\r\n"]
    pith("import", *(pith.write(f"{at}.json", data) for at, data in enumerate(saved)), code=0)
    pith.load(make_record(chosen[5]))
    pith("pack", "all.pack", code=0)
    pack = (pith.directory / "all.pack").read_bytes()
    for path, stdin in ((pith.directory / "all.pack", b""), ("-", pack)):
        other = new_pith()
        rows = other.rows("import", path, stdin=stdin, code=0)
        assert [row["line"] for row in rows] == [1, 2, 3, 4, 5, 6]
        assert [other("show", "--bundle", paper.id).stdout for paper in chosen] == [
            pith("show", "--bundle", paper.id).stdout for paper in chosen]
        assert packed(other) == pack
    piped = new_pith()
    piped("import", "-", stdin=decompress(pack), code=0)
    assert listed(piped) == listed(pith)
    if shutil.which("jq"):
        ids = subprocess.run(["jq", "-r", ".canonical_record.source.id"], input=decompress(pack),
                             capture_output=True, check=True).stdout
        assert sorted(ids.decode().split()) == harm.ids(chosen)


def test_same_records_give_the_same_pack_in_any_order_on_any_cores(pith, new_pith):
    chosen = harm.store(pith, papers(320))
    other = new_pith()
    harm.store(other, chosen[::-1])
    pack = packed(pith)
    assert other("pack", "-", wrapper=["taskset", "1"] * bool(shutil.which("taskset"))
                 ).stdout == pack
    assert packed(pith, *harm.ids(chosen[::-1] + chosen[:9])) == pack
    assert len(pack) < 2000 * len(chosen)


def test_items_are_read_as_fetch_reads_them_but_nobody_is_asked(pith, registry, new_pith):
    a, b, _, absent = papers(4)
    harm.store(pith, papers(3))
    registry.add(absent)
    pith.write("refs.bib", f"@misc{{a, eprint = {{{a.id}}}, archivePrefix = {{arXiv}}}}\n")
    result = pith.json("pack", "paper.pack", "refs.bib", b.full_number, absent.id, code=1)
    assert result.statuses == ["ok", "ok", "not_cached"]
    assert_mentions(result.err, absent.id, "pith fetch")
    assert registry.connections == 0
    other = new_pith()
    other("import", pith.directory / "paper.pack", code=0)
    assert listed(other) == sorted(numbers([a, b]))


def test_file_is_replaced_only_by_a_whole_pack(pith):
    harm.store(pith, papers(20))
    old = pith.write("old.pack", "precious")
    assert "old.pack" in pith("pack", old, wrapper=harm.ulimit("-f", 4096), code=6).err
    assert "not written" in pith("pack", old, "2502.04063", code=1).err
    assert old.read_text() == "precious" and not list(pith.directory.glob(".pith-*"))
    assert "absent/x" in pith("pack", "absent/x", code=6).err


def test_mistaken_commands_destroy_nothing(pith):
    harm.store(pith, papers(1))
    refs = pith.write("refs.bib", "@misc{a}\n")
    assert "overwritten" in pith("pack", "refs.bib", code=2).err
    assert refs.read_text() == "@misc{a}\n"
    assert pith("pack", "--json", "-", code=2).stdout == b""
    assert "not text" in pith.on_terminal("pack", "-", code=2)


def test_empty_cache_gives_an_empty_pack(pith):
    pack = packed(pith)
    assert decompress(pack) == b""
    assert "0 documents" in pith("import", "-", stdin=pack, code=0).err


def test_forged_document_costs_only_itself(pith):
    one, bad, two, three = papers(4)
    data = b"\n".join([harm.encoded(one), encode(damage(harm.bundle(bad), "built_at")),
                       b'{"open": [', json.dumps(harm.bundle(two), indent=2).encode(),
                       harm.encoded(three)])
    assert pith.json("import", "-", stdin=compress(data), code=4).statuses == [
        "ok", "rejected", "rejected", "ok", "ok"]
    assert listed(pith) == sorted(numbers([one, two, three]))


def test_cut_pack_keeps_what_verified_and_says_so(pith, new_pith):
    harm.store(pith, papers(40))
    pack = packed(pith)
    kept = []
    for size in (6, 13, 20, len(pack) // 2, len(pack) - END_MARK, len(pack) - 1):
        other = new_pith()
        result = other.json("import", "-", stdin=pack[:size], code=4)
        assert_mentions(result.err, "cut short")
        kept.append(len(listed(other)))
        assert result.statuses == ["ok"] * kept[-1] + ["rejected"]
    assert kept[:3] == [0, 0, 0] and 0 < kept[3] < 40 and kept[4:] == [40, 40]


def test_damaged_pack_never_passes_for_whole(pith, new_pith):
    harm.store(pith, papers(20))
    pack, rng, other = packed(pith), random.Random(1), new_pith()
    for at in [*range(21, 31), *rng.sample(range(100, len(pack)), 15)]:
        other("import", "-", stdin=pack[:at] + bytes([pack[at] ^ 0x10]) + pack[at + 1:], code=4)
    assert set(listed(other)) <= set(listed(pith))


def test_later_format_is_refused_by_name(pith):
    pack = packed(pith).replace(b"pith\1", b"pith\2")
    assert_mentions(pith("import", "-", stdin=pack, code=4).err, "format 2", "upgrade")


@pytest.mark.parametrize("start, filler", [
    (b"", b"\0"), (b"", b"\n"), (b'{"a":"', b"a"), (b"{\n", b" "), (b"", b"{}\n"),
    (b"", harm.encoded(papers(1)[0]) + b"\n")],
    ids=["zeros", "newlines", "string", "spaces", "objects", "genuine"])
def test_bomb_is_refused(pith, start, filler):
    bomb = compress(start) + compress(filler * ((32 << 20) // len(filler))) * 1000
    result = pith("import", pith.write("bomb.pack", bomb), watch_heap=True, code=4)
    assert "compression bomb" in result.err
    assert harm.is_sanitized(pith) or result.peak_heap < 100 << 20


def test_packs_may_be_joined_verified_and_found_in_a_folder(pith, new_pith):
    a, b, c = harm.store(pith, papers(3))
    pith.write("saved/joined", packed(pith, a.id) + compress(harm.encoded(b)) + packed(pith, c.id))
    pith.write("saved/notes.zst", compress(b"to read\n" * 100))
    assert pith.json("verify", "saved/joined", code=0).statuses == ["ok"] * 3
    other = new_pith()
    assert_mentions(other("import", pith.directory / "saved", code=0).err, "notes.zst", "skipped")
    assert listed(other) == listed(pith)


def test_older_copy_in_a_pack_does_not_replace_a_newer(pith, new_pith):
    [paper] = harm.store(pith, papers(1))
    other = new_pith()
    other.load(make_bundle(paper, built_at=harm.LATER))
    assert other.row("import", "-", stdin=packed(pith), code=0)["stored"] == "superseded"


@pytest.mark.parametrize("indents", [[None] * 5, [2] * 5, [None, 2, None, 0, 1], [1, None] * 2])
@pytest.mark.parametrize("between", [b"", b" ", b"\n", BOM, b"\r\n" + BOM])
def test_documents_joined_by_cat_are_told_apart(pith, indents, between):
    chosen = [paper.but(title='On \\frac{a}{"b"} and }{') for paper in papers(len(indents))]
    joined = between.join(json.dumps(make_bundle(paper), indent=indent).encode()
                          for paper, indent in zip(chosen, indents))
    rows = pith.rows("import", pith.write("plain", joined), "-", stdin=compress(joined), code=0)
    assert [row["pith_number"] for row in rows] == numbers(chosen) * 2


def test_joined_documents_may_pass_the_limit_for_one_and_fail_alone(pith):
    good, bad, last = papers(3)
    forged = encode(damage(harm.bundle(bad), "built_at"))
    joined = harm.encoded(good) * 800 + forged + harm.encoded(last) + forged[:999]
    rows = pith.rows("import", pith.write("joined", joined), code=4)
    assert [row["status"] for row in rows] == ["ok"] * 800 + ["rejected", "ok", "rejected"]


@pytest.mark.parametrize("name", ["refs.bbl", "library.xml", "ids"])
def test_no_kind_of_input_is_overwritten(pith, name):
    pith.write(name, "2502.04063\n")
    assert "overwritten" in pith("pack", name, code=2).err
    assert (pith.directory / name).read_text() == "2502.04063\n"


def test_cut_zstd_file_keeps_its_only_whole_line(pith):
    a, b = papers(2)
    text = harm.json_lines([a, b])
    cut = compress(text[:-99]) + compress(text[-99:])[:-20]
    assert pith.json("import", "-", stdin=cut, code=4).statuses == ["ok", "rejected"]


@pytest.mark.parametrize("cause", ["empty cache", "missing key"])
def test_good_pack_is_never_replaced_by_an_empty_one(pith, new_pith, cause):
    harm.store(pith, papers(2))
    path = pith.directory / "good.pack"
    pith("pack", path, code=0)
    good = path.read_bytes()
    runner = new_pith() if cause == "empty cache" else pith.use(trust_keys=[])
    assert_mentions(runner("pack", path, code=1).err, "good.pack", "left as it is")
    assert path.read_bytes() == good
    for _ in ("new", "already empty"):
        runner("pack", "empty.pack", code=0)
