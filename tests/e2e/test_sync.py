"""`pith export --packs` and `pith sync`."""

import fcntl
import json
import os
import shutil
import time

import pytest

import harm
from harm import LATER, numbers, papers
from support import answers, assert_mentions, damage, encode, make_bundle, make_paper
from support.catalogs import OpenAlex
from support.keys import TEST_KEY, Key
from support.packs import FolderServer, PackMirror, compress

MANIFEST = "/packs/manifest.json"


@pytest.fixture
def lab(pith):
    return PackMirror(pith.directory / "lab")


@pytest.fixture
def server(lab, authority, cleanup):
    return cleanup.enter_context(FolderServer(authority, lab.root))


@pytest.fixture
def client(new_pith, server):
    return new_pith().use(mirrors=server.url, retries=0)


def export(pith, *added):
    """Caches those papers and exports; gives the number of documents that the mirror gained."""
    if added:
        harm.store(pith, added)
    return pith.row("export", "--packs", "lab", code=0)["documents"]


def listed(pith):
    return sorted((row["pith_number"], row["built_at"]) for row in pith.rows("list", code=0))


def taken(client, server, *options, code=0):
    """The names of the files that one sync asks for after the manifest."""
    server.log.clear()
    client("sync", *options, code=code)
    assert server.paths[0] == MANIFEST
    return [path.removeprefix("/packs/") for path in server.paths[1:]]


def names(paths):
    return [path.name for path in paths]


def corrected(paper, day):
    """A later bundle that says something new."""
    return make_bundle(paper, built_at=f"2026-08-{day}T00:00:00Z",
                       aliases=[("doi", f"10.5555/{paper.id}.{day}")])


def snapshot(lab):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns)
            for path in lab.folder.iterdir()}


@pytest.mark.parametrize("served_by", ["nginx", "file", "folder", "import"])
def test_mirror_restores_the_cache(pith, lab, new_pith, request, served_by):
    export(pith, *papers(5))
    export(pith, *papers(3, 5))
    assert lab.is_sound() and os.listdir(lab.root) == ["packs"]
    other = new_pith()
    if served_by == "nginx":
        other("sync", request.getfixturevalue("new_nginx")(lab.root).url + "/", code=0)
    elif served_by == "file":
        other("sync", "--offline", lab.url, code=0)
    else:
        other("sync" if served_by == "folder" else "import",
              lab.root.rename(pith.directory / "100% our lab?"), code=0)
    assert other("pack", "-").stdout == pith("pack", "-").stdout


def test_only_what_changed_is_written_and_travels(pith, lab, server, client):
    assert export(pith, *papers(20)) == 20
    assert taken(client, server) == names(lab.paths())
    before = snapshot(lab)
    assert export(pith) == 0 and snapshot(lab) == before
    assert taken(client, server) == []
    pith.load(corrected(papers(1)[0], 20))
    assert export(pith, *papers(2, 20)) == 3
    assert {name for name, _ in snapshot(lab).items() - before.items()} == {
        "manifest.json", lab.paths()[1].name}
    assert sorted(row["stored"] for row in client.rows("sync", code=0)) == [
        "added", "added", "updated"]
    assert listed(client) == listed(pith)
    assert taken(client, server, "--refresh") == names(lab.paths())


def test_rebuilt_or_other_cache_adds_only_what_the_mirror_lacks(pith, lab, new_pith):
    export(pith, *papers(5))
    pith("cache", "rebuild", code=0)
    assert export(pith, *papers(1, 5)) == 1
    other = new_pith()
    harm.store(other, papers(4, 4))
    assert other.row("export", "--packs", lab.root, code=0)["documents"] == 2
    assert export(pith, *papers(1, 8)) == 1
    assert sorted(lab.documents()) == sorted(map(harm.encoded, papers(9)))


def test_part_of_the_cache_can_be_exported_and_the_rest_later(pith, lab):
    a, b, c, absent = papers(4)
    harm.store(pith, [a, b, c])
    pith("export", "--packs", "lab", b.id, absent.id, code=1)
    assert lab.documents() == [harm.encoded(b)]
    assert export(pith) == 2


def test_records_under_a_key_given_later_are_exported_and_taken_then(pith, lab, server, client):
    key = Key("another")
    both = {"env": {"PITH_TRUST_KEYS": f"{TEST_KEY.base64} {key.base64}"}}
    pith("import", "-", stdin=encode(make_bundle(make_paper(9), key=key)), code=0, **both)
    assert export(pith, *papers(2)) == 2
    assert pith.row("export", "--packs", "lab", code=0, **both)["documents"] == 1
    assert taken(client, server, code=4) == names(lab.paths())
    assert taken(client, server, code=4) == names(lab.paths()[1:])
    client("sync", code=0, **both)
    assert len(client.rows("list", **both)) == 3
    assert taken(client, server) == []


def test_small_packs_merge_without_costing_a_client_anything(pith, lab, server, client, new_pith):
    behind = new_pith().use(mirrors=server.url)
    for at, paper in enumerate(papers(22)):
        readable = lab.paths() if at else []
        export(pith, paper)
        assert all(path.exists() for path in readable)
        assert taken(client, server) == [lab.paths()[-1].name]
        if at == 2:
            behind("sync", code=0)
    assert len(lab.paths()) <= 13 and len(os.listdir(lab.folder)) <= 22 and lab.is_sound()
    assert sorted(lab.documents()) == sorted(map(harm.encoded, papers(22)))
    behind("sync", code=0)
    assert listed(behind) == listed(client) == listed(pith)


def test_superseded_copies_leave_the_mirror(pith, lab, server, client):
    export(pith, *papers(10))
    client("sync", code=0)
    for day in range(20, 24):
        pith.load(*(corrected(paper, day) for paper in papers(9)))
        export(pith)
        assert taken(client, server) == [lab.paths()[-1].name]
        assert len(lab.documents()) < 20
    assert harm.encoded(papers(10)[9]) in lab.documents()
    assert listed(client) == listed(pith)


def test_reader_whose_manifest_has_gone_stale_starts_again(pith, lab, server, client):
    export(pith, *papers(1))
    stale, [first] = lab.manifest_path.read_bytes(), lab.paths()
    shutil.rmtree(lab.root)
    export(pith, *papers(1, 1))
    server.script(MANIFEST, answers.body(stale))
    assert taken(client, server) == [first.name, "manifest.json", *names(lab.paths())]
    assert listed(client) == listed(pith)


def test_exports_take_turns_and_tidy_up_after_a_killed_one(pith, lab, new_pith):
    export(pith, *papers(1))
    other = new_pith()
    harm.store(other, papers(3, 4))
    harm.store(pith, papers(3, 1))
    for name in (".pith-abcdef.tmp", "0" * 32 + ".pack", "README"):
        (lab.folder / name).write_text("left")
    lock = os.open(lab.root, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    runs = [each.start("export", "--packs", lab.root) for each in (pith, other)]
    for run in runs:
        run.wait_for_error("waiting for another export")
    os.close(lock)
    assert [run.finish().code for run in runs] == [0, 0]
    assert sorted(lab.documents()) == sorted(map(harm.encoded, papers(7)))
    assert set(os.listdir(lab.folder)) == {"README", "manifest.json", *names(lab.paths())}


def test_failed_export_leaves_the_mirror_as_it_was(pith, lab):
    export(pith, *papers(1))
    before = snapshot(lab)
    harm.store(pith, papers(9, 1))
    result = pith("export", "--packs", "lab", wrapper=harm.ulimit("-f", 4096), code=6)
    assert "lab/packs" in result.err and snapshot(lab) == before
    assert export(pith) == 9


def test_export_makes_a_lost_pack_again_but_keeps_off_a_later_format(pith, lab, client):
    export(pith, *papers(2))
    export(pith, *papers(2, 2))
    lost = lab.paths()[0]
    lost.unlink()
    assert_mentions(client("sync", code=1).err, lost.name, "incomplete")
    assert len(listed(client)) == 2
    assert export(pith) == 2 and lab.is_sound()
    client("sync", code=0)
    assert listed(client) == listed(pith)
    lab.manifest_path.write_text(json.dumps(lab.manifest | {"format": 2}))
    before = snapshot(lab)
    assert "format 2" in pith("export", "--packs", "lab", code=6).err
    assert snapshot(lab) == before
    assert_mentions(client("sync", code=4).err, "format 2", "upgrade")


def test_sync_never_rolls_a_record_back(pith, client):
    [paper] = papers(1)
    export(pith, paper)
    client.load(make_bundle(paper, built_at=LATER))
    assert client.row("sync", code=0)["stored"] == "superseded"
    assert listed(client) == [(paper.full_number, LATER)]


def test_killed_sync_keeps_what_came_and_carries_on(pith, lab, server, client):
    export(pith, *papers(5))
    export(pith, *papers(40, 5))
    second = lab.paths()[1]
    data = second.read_bytes()

    def stall(exchange):
        exchange.head(200, {"Content-Length": str(len(data))}, data[:len(data) // 2])
        exchange.pause(3600)

    server.script(f"*/{second.name}", stall)
    run = client.start("sync", "--json")
    harm.wait_until(lambda: len(listed(client)) > 5, "half a pack")
    run.kill()
    assert taken(client, server) in ([second.name], names(lab.paths()))
    assert listed(client) == listed(pith)


def test_broken_transfer_costs_only_its_pack(pith, lab, server, client):
    for paper in papers(3):
        export(pith, paper)
    second = lab.paths()[1]
    server.script(f"*/{second.name}", answers.cut(second.read_bytes()))
    client("sync", code=5)
    assert taken(client, server) == [second.name]
    assert listed(client) == listed(pith)


@pytest.mark.parametrize("loss", ["deleted", "rebuilt"])
def test_sync_notices_a_cache_that_was_replaced(pith, lab, server, client, loss):
    export(pith, *papers(3))
    client("sync", code=0)
    if loss == "deleted":
        harm.records_file(client).unlink()
    else:
        client("cache", "rebuild", code=0)
    assert taken(client, server) == names(lab.paths())
    assert listed(client) == listed(pith)


def test_forged_document_costs_only_itself_until_the_mirror_is_mended(pith, lab, client):
    one, bad, two = papers(3)
    export(pith, one, bad, two)
    sound = lab.paths()[0].read_bytes()
    lab.replace(compress(b"\n".join([
        harm.encoded(one), encode(damage(harm.bundle(bad), "built_at")), harm.encoded(two)])))
    client("sync", code=4)
    assert [number for number, _ in listed(client)] == sorted(numbers([one, two]))
    lab.replace(sound)
    client("sync", code=0)
    assert listed(client) == listed(pith)


@pytest.mark.parametrize("fields, fact", [
    ({"sha256": "0" * 64}, "digest"), ({"size": 100}, "longer"), ({"size": 10**15}, "cut short")])
def test_pack_must_be_the_one_that_is_listed(pith, lab, server, client, fields, fact):
    export(pith, *papers(2))
    lab.edit(**fields)
    assert_mentions(client("sync", code=4).err, lab.paths()[0].name, fact)
    assert taken(client, server, code=4) == names(lab.paths())


@pytest.mark.parametrize("fields", [
    *({"name": name} for name in ("../secret", "/etc/passwd", "..", "a/b", "%2e%2e", "a?b", "a\0",
                                  "https://127.0.0.1:0/x", "a\\b", "", "a" * 500, None)),
    {"size": -1}, {"size": "9"}, {"sha256": "x"}, {"mark": None}], ids=lambda each: str(each)[:24])
def test_bad_manifest_leads_nowhere(pith, lab, server, client, fields):
    export(pith, *papers(1))
    lab.edit(**fields)
    assert taken(client, server, code=4) == []


@pytest.mark.parametrize("answer, fact", [
    (answers.endless(), "limit"), (answers.gzip_bomb(16), "limit"),
    (answers.login_page(), "manifest.json"), (answers.body({"packs": []}), "not a manifest")])
def test_manifest_is_bounded_and_checked(server, client, answer, fact):
    server.always(MANIFEST, answer)
    assert_mentions(client("sync", code=4).err, fact)


def test_mirrors_without_packs_matter_only_if_none_has_any(pith, lab, server, client, new_registry):
    assert "no mirror" in pith("sync", code=2).err
    assert "https://" in pith("sync", "http://127.0.0.1:0", code=2).err
    assert "export --packs" in client.row("sync", code=1)["error"]
    export(pith, *papers(1))
    connections = server.connections
    assert "--offline" in client("sync", "--offline", code=1).err
    assert server.connections == connections
    client.use(mirrors=[new_registry().url, server.url])("sync", code=0)
    assert listed(client) == listed(pith)


def test_what_is_no_mirror_is_answered_with_what_to_do(pith, lab, new_pith):
    export(pith, *papers(1))
    pith("export", "tree", code=0)
    pith("pack", "one.pack", code=0)
    assert_mentions(pith("sync", "tree", code=1).err, "export --packs", "fetch --mirror", "import")
    assert "pith import" in pith("sync", "one.pack", code=2).err
    assert "folder" in pith("sync", "nowhere", code=2).err
    other = new_pith()
    assert "pith index" in other("sync", "--index", lab.folder, code=0).err
    assert listed(other) == listed(pith)


def test_password_in_a_url_is_not_printed(pith, server, client):
    export(pith, *papers(1))
    for path, code in (("", 0), ("/absent", 1)):
        result = client.json("sync", server.url.replace("//", "//me:secret@") + path, code=code)
        assert "secret" not in result.out + result.err


def test_index_travels_only_when_asked_for_and_then_only_its_changes(pith, lab, server, client):
    known = [paper.but(dois=(f"10.5555/{paper.id}",)) for paper in papers(201)]
    pith.index(*known[:200])
    export(pith, known[0])
    assert taken(client, server) == names(lab.paths())
    assert client.computed(known[1].id) == [None]
    assert taken(client, server, "--index") == names(lab.paths("index"))
    assert client.row("resolve", "--offline", known[0].dois[0], code=0)["arxiv"] == known[0].id
    before = snapshot(lab)
    export(pith)
    assert snapshot(lab) == before and taken(client, server, "--index") == []
    pith.index(known[200])
    export(pith)
    whole, change = lab.paths("index")
    assert change.stat().st_size < whole.stat().st_size / 20
    assert taken(client, server, "--index") == [change.name]
    assert client.computed(*harm.ids(known[1:])) == numbers(known[1:])
    client("index", "--clear", code=0)
    assert taken(client, server, "--index") == [whole.name, change.name]


def test_learned_link_travels_with_the_index(pith, client, authority):
    [paper], doi = harm.store(pith, papers(1)), "10.5555/learned"
    with OpenAlex(authority) as catalog:
        catalog.add(paper, doi)
        pith("resolve", "--openalex", catalog.endpoint, doi, code=0)
    export(pith)
    client("sync", code=0)
    client("resolve", "--offline", doi, code=1)
    client("sync", "--index", code=0)
    row = client.row("resolve", "--offline", doi, code=0)
    assert (row["pith_number"], row["matched_by"]) == (paper.full_number, "catalog")


def test_index_stays_in_a_few_files(pith, lab, client):
    pith.index(*papers(100))
    for paper in papers(8, 100):
        export(pith)
        pith.index(paper)
    export(pith)
    assert len(lab.paths("index")) <= 5
    client("sync", "--index", code=0)
    assert client.computed(*harm.ids(papers(108))) == numbers(papers(108))


def test_bad_index_is_not_used_and_costs_no_record(pith, lab, client):
    pith.index(*papers(3))
    export(pith, *papers(1))
    lab.edit("index", sha256="0" * 64)
    assert "digest" in client("sync", "--index", code=4).err
    for data in (b"not zstd", compress(b"not an index"), compress(bytes(32 << 20)) * 100):
        lab.replace(data, "index")
        client("sync", "--index", code=4)
    assert client.computed(papers(3)[2].id) == [None]
    assert listed(client) == listed(pith)


@pytest.mark.parametrize("cursor", ["kept", "lost", "unused"])
def test_bundle_that_was_only_signed_again_is_not_shipped_again(pith, lab, cursor):
    same, changed = papers(2)
    export(pith, same, changed)
    pith.load(make_bundle(same, built_at=LATER), corrected(changed, 20))
    if cursor == "lost":
        pith("cache", "rebuild", code=0)
    pith("export", "--packs", "lab", *(harm.ids(papers(2)) if cursor == "unused" else []), code=0)
    assert lab.documents()[2:] == [encode(corrected(changed, 20))]


def test_change_that_was_undone_is_shipped(pith, lab, client):
    [paper] = papers(1)
    export(pith, paper)
    pith.load(corrected(paper, 19))
    export(pith)
    pith.load(make_bundle(paper, built_at=LATER))
    pith("export", "--packs", "lab", paper.id, code=0)
    client("sync", code=0)
    assert listed(client) == [(paper.full_number, LATER)]


def test_merging_keeps_the_only_copy_of_a_bundle_that_was_signed_again(pith, lab):
    export(pith, *papers(1))
    pith.load(make_bundle(papers(1)[0], built_at=LATER))
    for paper in papers(13, 1):
        export(pith, paper)
    assert len(lab.paths()) < 14 and len(lab.documents()) == 14


def test_synced_record_is_as_old_as_its_bundle(pith, client):
    export(pith, *papers(1))
    client("sync", code=0)
    row = client.row("resolve", "--offline", papers(1)[0].id, code=0)
    assert row["checked_at"][:19] == row["built_at"][:19]


@pytest.mark.parametrize("retries", [0, 3])
def test_pack_that_answers_500_costs_only_itself(pith, lab, server, client, retries):
    pith.index(*papers(5))
    for paper in papers(3):
        export(pith, paper)
    broken = lab.paths()[0]
    server.script(f"*/{broken.name}", *[answers.status(500)] * (retries + 1))
    assert broken.name in client("sync", "--index", "--retries", str(retries), code=5).err
    assert len(listed(client)) == 2 and client.computed(papers(5)[4].id) != [None]
    assert taken(client, server) == [broken.name]


@pytest.mark.parametrize("kind", ["packs", "index"])
def test_export_makes_a_damaged_file_of_the_right_size_again(pith, lab, client, kind):
    pith.index(*papers(5))
    export(pith, *papers(2))
    export(pith, *papers(2, 2))
    path = lab.paths(kind)[0]
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    client("sync", "--index", code=4)
    assert path.name in pith("export", "--packs", "lab", code=0).err
    assert lab.is_sound()
    client("sync", "--index", code=0)
    assert listed(client) == listed(pith) and client.computed(papers(5)[4].id) != [None]


@pytest.mark.parametrize("later_loads", [1, 2, 3])
def test_exporter_restored_from_a_backup_delivers_its_later_entries(pith, client, later_loads):
    pith.index(*papers(100))
    export(pith)
    backup = shutil.copytree(pith.cache, pith.directory / "backup")
    for paper in papers(2, 100):
        pith.index(paper)
        export(pith)
    client("sync", "--index", code=0)
    shutil.rmtree(pith.cache)
    backup.rename(pith.cache)
    later = papers(later_loads, 110)
    for paper in later:
        pith.index(paper)
    export(pith)
    client("sync", "--index", code=0)
    assert client.computed(*harm.ids(later)) == numbers(later)


@pytest.fixture
def catalog(pith, authority, cleanup):
    catalog = cleanup.enter_context(OpenAlex(authority))
    pith.use(openalex=catalog.endpoint)
    return catalog


def ask_again(pith, doi):
    time.sleep(1.1)     # answers are dated to the second
    return pith("resolve", "--refresh", doi)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("correction", ["another paper", "no paper", "unknown DOI"])
def test_corrected_link_reaches_clients(pith, client, catalog, correction, named):
    (wrong, right), doi = harm.store(pith, papers(2)), "10.5555/corrected"
    items = harm.ids([wrong, right]) if named else []
    catalog.add(wrong, doi)
    pith("resolve", doi, code=0)
    pith("export", "--packs", "lab", *items, code=0)
    client("sync", "--index", code=0)
    assert client.row("resolve", "--offline", doi, code=0)["arxiv"] == wrong.id
    if correction == "another paper":
        catalog.add(right, doi)
    elif correction == "no paper":
        catalog.add(make_paper(77), doi, on_arxiv=False)
    else:
        catalog.always("*", answers.status(404))
    ask_again(pith, doi)
    pith("export", "--packs", "lab", *items, code=0)
    client("sync", "--index", code=0)
    row = client.row("resolve", "--offline", doi)
    assert row.get("arxiv") == (right.id if correction == "another paper" else None)


@pytest.mark.parametrize("still_linked", [True, False])
def test_retraction_reaches_clients(pith, client, catalog, still_linked):
    [paper], doi = harm.store(pith, papers(1)), "10.5555/retracted"
    catalog.add(paper, doi)
    pith("resolve", doi, code=0)
    export(pith)
    client("sync", "--index", code=0)
    catalog.add(paper, doi, on_arxiv=still_linked, retracted=True)
    ask_again(pith, doi)
    export(pith)
    client("sync", "--index", code=0)
    bib = client.write("refs.bib", f"@article{{a, title={{{paper.title}}}, doi={{{doi}}}}}")
    problems = client.row("check", "--offline", bib)["problems"]
    assert "retracted" in [problem["kind"] for problem in problems]


def test_export_of_named_papers_says_nothing_of_others(pith, lab, client, catalog):
    first, second, private = harm.store(pith, papers(3))
    pith.index(*papers(4))
    for paper in papers(3):
        catalog.add(paper, f"10.5555/{paper.id}")
        pith("resolve", f"10.5555/{paper.id}", code=0)
    catalog.add(make_paper(77), "10.5555/elsewhere", on_arxiv=False)
    pith("resolve", "10.5555/elsewhere", "10.5555/unknown", code=1)
    for paper in (first, second, second):
        pith("export", "--packs", "lab", paper.id, code=0)
    assert len(lab.paths("index")) == 2
    assert sorted(key for kind, key, _ in lab.index_records() if kind == 1) == sorted(
        paper.id.encode() for paper in (first, second))
    links = [value for kind, _, value in lab.index_records() if kind == 2]
    assert links and all(first.id.encode() in link or second.id.encode() in link for link in links)
    assert {kind for kind, _, _ in lab.index_records()} == {1, 2}
    client("sync", "--index", code=0)
    client("resolve", "--offline", f"10.5555/{first.id}", f"10.5555/{second.id}", code=0)
    export(pith)
    assert len(lab.paths("index")) == 1
    client("sync", "--index", code=0)
    client("resolve", "--offline", f"10.5555/{private.id}", code=0)


def test_failed_look_up_is_not_exported(pith, lab, catalog):
    pith.index(*papers(1))
    catalog.add(make_paper(7), "10.5555/not.on.arxiv", on_arxiv=False)
    pith("resolve", "10.5555/unknown", "10.5555/not.on.arxiv", code=1)
    export(pith, *papers(1))
    assert [key for kind, key, _ in lab.index_records() if kind == 2] == []


def complete_to(pith):
    return pith.row("cache", "stats", code=0).get("index_complete_to", "")[:10]


def test_synced_index_is_complete_up_to_the_same_day(pith, lab, client, arxiv):
    pith.index(*(paper.but(updated="2026-02-01") for paper in papers(100)))
    export(pith)
    client("sync", "--index", code=0)
    assert complete_to(client) == complete_to(pith) != ""
    before, arxiv.today = complete_to(pith), "2026-03-10"
    pith("index", "--harvest", "--from", "2026-01-01", code=0)    # it finds no change
    export(pith)
    client("sync", "--index", code=0)
    assert complete_to(client) == complete_to(pith) > before


@pytest.mark.parametrize("gap", ["named papers", "a missing file"])
def test_part_of_an_index_is_complete_up_to_no_day(pith, lab, client, gap):
    pith.index(*papers(100))
    harm.store(pith, papers(1))
    if gap == "named papers":
        pith("export", "--packs", "lab", papers(1)[0].id, code=0)
    else:
        export(pith)
        pith.index(*papers(1, 100))
        export(pith)
        lab.paths("index")[1].unlink()
    client("sync", "--index")
    assert client.row("cache", "stats")["index_papers"] > 0
    assert complete_to(client) == "" != complete_to(pith)


def test_sync_that_adds_no_paper_keeps_the_day(pith, lab, client):
    dated = [paper.but(updated="2026-02-01") for paper in papers(50)]
    for side in (pith, client):
        side.index(*dated)
    harm.store(pith, dated[:1])
    pith("export", "--packs", "lab", dated[0].id, code=0)
    client("sync", "--index", code=0)
    assert complete_to(client) == "2026-02-01"
    export(pith)
    lab.paths("index")[0].unlink()
    assert client("sync", "--index").code != 0
    assert complete_to(client) == "2026-02-01"


def test_older_paper_from_a_mirror_puts_the_day_back(pith, lab, client):
    client.index(make_paper(1, updated="2026-02-01"))
    pith.index(make_paper(2, updated="2025-03-01"))
    export(pith)
    client("sync", "--index", code=0)
    assert complete_to(client) == "2025-03-01"
