"""`pith export`, and the tree as a mirror behind nginx, at file:// and through `pith import`."""

import json
import os

import pytest

import harm
import support
from harm import LATER, answered, cached, numbers, papers
from support import encode, make_bundle, make_paper, route_path

NEW = papers(1)[0]
OLD = make_paper(1, id="hep-th/9901001", submitted_at="1999-01-04T10:00:00Z")
LONE, FROM_STATE = papers(2, 2)
EVERY = [NEW, OLD, LONE, FROM_STATE]
PROVEN = ("pith_number", "canonical_sha256", "title", "authors", "verified", "built_at")


@pytest.fixture
def tree(pith):
    """The export of two bundles, one of them saved with indentation, and two lone records."""
    pith("import", pith.write("old.json", json.dumps(harm.bundle(OLD), indent=2)), code=0)
    pith.load(harm.bundle(NEW), support.make_record(LONE), support.make_state(FROM_STATE))
    return export(pith)


def export(pith, *aliases, **options):
    pith("export", "tree", *aliases, **{"code": 0} | options)
    return pith.directory / "tree"


def at(tree, route, name):
    return tree / route_path(route, name)[1:]


def files(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns)
            for path in folder.rglob("*") if path.is_file()}


def proven(rows):
    return [{field: row.get(field) for field in PROVEN} for row in rows]


def test_bundle_keeps_its_bytes_at_every_path_in_one_file(pith, tree):
    for paper, data in ((NEW, harm.encoded(NEW)),
                        (OLD, (pith.directory / "old.json").read_bytes())):
        paths = [at(tree, "bundle", paper), at(tree, "well_known", paper),
                 *(at(tree, "alias_bundle", alias) for alias in paper.aliases)]
        assert all(path.read_bytes() == data and not path.is_symlink() for path in paths)
        assert len({path.stat().st_ino for path in paths}) == 1
        assert json.loads(at(tree, "state", paper).read_bytes()) == harm.bundle(paper)["state"]


def test_lone_record_is_exported_as_a_record_and_no_more(tree):
    for paper in (LONE, FROM_STATE):
        for name in (paper.number, paper.id, paper.versioned_id, paper.number[:8]):
            document = json.loads(at(tree, "record", name).read_bytes())
            row = support.verify(document, [support.TEST_KEY.base64]).row()
            assert (row["pith_number"], row["verified"]) == (paper.full_number, "record")
            assert row["title"] == paper.title
            assert not at(tree, "bundle", name).exists()


def test_manifest_has_the_registrys_shape(tree):
    manifest = json.loads((tree / "pith-mirrors.json").read_bytes())
    assert manifest["manifest_type"] == "pith_mirror_manifest"
    assert manifest["merge_version"] == support.protocol.MERGE_VERSION
    assert "manifest_version" in manifest and isinstance(manifest["mirrors"], list)


def test_web_server_under_another_user_can_read_the_tree(pith):
    harm.store(pith, [NEW])
    for path in export(pith, umask=0o022).rglob("*"):
        assert path.stat().st_mode & 0o777 == (0o755 if path.is_dir() else 0o644), path


@pytest.mark.parametrize("served_by", ["nginx", "object store", "file"])
def test_tree_answers_every_alias_cold(pith, tree, new_pith, request, served_by):
    if served_by == "file":
        options = ["--offline", "--mirror", tree.as_uri()]
    else:
        directives = "error_page 404 =403 @denied; location @denied { return 403; }"
        nginx = request.getfixturevalue("new_nginx")(
            tree, directives=directives if served_by == "object store" else "")
        options = ["--mirror", nginx.url]
    expected = proven(pith.rows("resolve", *numbers(EVERY)))
    for aliases in zip(*([*paper.aliases, paper.full_number] for paper in EVERY)):
        assert proven(new_pith().rows("resolve", *options, *aliases, code=0)) == expected
    assert new_pith().row("resolve", *options, "2502.04063", code=1)["status"] in (
        "not_found", "not_cached")


def test_file_mirror_may_have_spaces_in_its_path(pith, tree, new_pith):
    moved = tree.rename(pith.directory / "our lab's mirror")
    new_pith()("resolve", "--mirror", f"{moved.as_uri()}/", NEW.id, code=0)


def test_nginx_is_asked_over_one_http2_connection_and_conditionally(pith, new_pith, new_nginx):
    wanted = harm.store(pith, papers(100))
    nginx = new_nginx(export(pith), directives="gzip on; gzip_types application/json;")
    client = new_pith().use(mirrors=nginx.url)
    for options in ([], ["--refresh"]):
        result = client.json("fetch", *options, *harm.ids(wanted), code=0)
        assert answered(result) == numbers(wanted)
    nginx.close()
    log = nginx.requests()
    assert [status for status, *_ in log] == [200] * 100 + [304] * 100
    assert {version for _, version, *_ in log} == {"HTTP/2.0"}
    assert len({connection for _, _, connection, _ in log}) == 2


def test_import_restores_the_whole_cache(pith, tree, new_pith):
    restored = new_pith()
    restored("import", tree, code=0)
    assert proven(restored.rows("list")) == proven(pith.rows("list"))
    assert cached(restored) == set(numbers(EVERY))
    for paper in (NEW, OLD):
        assert harm.stored_bytes(restored, paper) == harm.stored_bytes(pith, paper)


def test_real_documents_go_round(pith, new_pith, samples):
    pith.use(trust_keys=None)("import", *(samples / "registry").glob("*.json"), code=0)
    client = new_pith().use(trust_keys=None, mirrors=export(pith).as_uri())
    wanted = ["2505.21661", "2301.13062", "2502.04063"]
    assert proven(client.rows("resolve", *wanted, code=0)) == proven(pith.rows("resolve", *wanted))


def test_part_of_the_cache_can_be_exported_and_added_to(pith, new_pith):
    a, b, _, absent = papers(4)
    harm.store(pith, papers(3))
    export(pith, a.id)
    tree = export(pith, absent.id, b.full_number, code=1)
    restored = new_pith()
    restored("import", tree, code=0)
    assert cached(restored) == set(numbers([a, b]))
    assert at(tree, "alias_bundle", a).exists()


def test_second_export_writes_only_what_changed(pith, tree):
    before = files(tree)
    assert files(export(pith)) == before
    later = make_bundle(NEW, built_at=LATER)
    pith("import", pith.write("later.json", later), code=0)
    with at(tree, "bundle", NEW).open("rb") as being_served:
        after = files(export(pith))
        assert being_served.read() == harm.encoded(NEW)
    assert after.keys() == before.keys()
    changed = {path for path in after if after[path] != before[path]}
    assert all(NEW.number.encode() in path.read_bytes() for path in changed)
    for route in ("bundle", "well_known", "alias_bundle"):
        assert at(tree, route, NEW).read_bytes() == support.encode(later)


def test_export_repairs_a_damaged_tree(pith, tree):
    at(tree, "bundle", NEW).write_bytes(b" " * len(harm.encoded(NEW)))
    at(tree, "well_known", NEW).unlink()
    export(pith)
    for route in ("bundle", "well_known", "alias_bundle"):
        assert at(tree, route, NEW).read_bytes() == harm.encoded(NEW)


def test_bare_id_moves_to_the_highest_version(pith, tree, new_pith):
    second = NEW.but(version=2)
    pith.load(support.make_record(second))
    client = new_pith().use(mirrors=export(pith).as_uri())
    assert answered(client.json("resolve", NEW.id)) == [second.full_number]
    assert answered(client.json("resolve", NEW.versioned_id)) == [NEW.full_number]


def test_alias_that_has_become_ambiguous_is_removed(pith):
    doi = "10.1145/shared"
    first, second = papers(2)
    pith.load(make_bundle(first, aliases=[("doi", doi)]))
    assert at(export(pith), "alias_bundle", doi).exists()
    pith.load(make_bundle(second, aliases=[("doi", doi)]))
    tree = export(pith)
    assert not at(tree, "alias_bundle", doi).exists()
    assert at(tree, "alias_bundle", first).exists() and at(tree, "alias_bundle", second).exists()


def test_short_number_that_has_become_ambiguous_is_removed(pith):
    first, second = twins = support.colliding_papers()
    harm.store(pith, [first])
    assert at(export(pith), "alias_bundle", first.number[:8]).exists()
    pith.load(support.make_record(second))
    client = {"env": {"PITH_CACHE": "other", "PITH_MIRRORS": export(pith).as_uri()}}
    assert pith.row("resolve", f"pith:{first.number[:8]}", **client)["status"] != "ok"
    longer = [f"pith:{paper.number[:12]}" for paper in twins]
    assert answered(pith.json("resolve", *longer, **client)) == numbers(twins)


def test_no_alias_leads_outside_the_tree_or_over_another_record(pith, tmp_path):
    hostile = ["10.1145/../../../out", "10.1145/a/../../../../out", "../../out", f"{tmp_path}/out",
               f"10.1145/../{NEW.number}", f"10.1145/../{NEW.id}", "10.1145/%2e%2e/%2e%2e/out",
               "10.1145/a\0b", "10.1145/" + "x" * 600, "10.1145/a", "10.1145/a/bundle.json", ".",
               NEW.id, NEW.number]
    pith.load(harm.bundle(NEW), make_bundle(LONE, aliases=[
        (kind, value) for kind in ("doi", "other") for value in hostile]))
    pith.load(make_bundle(make_paper(4, id="../../out", kind="other")))
    before = set(tmp_path.rglob("*"))
    tree = tmp_path / "deep/down/tree"
    pith("export", tree, code=0)
    made = set(tmp_path.rglob("*")) - before
    assert all(path.is_relative_to(tree) or tree.is_relative_to(path) for path in made)
    assert {path.name for path in tree.iterdir()} <= {"pith", ".well-known", "pith-mirrors.json"}
    for route in ("bundle", "alias_bundle"):
        assert at(tree, route, NEW).read_bytes() == harm.encoded(NEW)


def test_link_in_the_tree_is_not_written_through(pith, tmp_path):
    harm.store(pith, [NEW])
    precious = pith.write("outside/bundle.json", "precious")
    target = at(tmp_path / "tree", "bundle", NEW)
    target.parent.mkdir(parents=True)
    target.symlink_to(precious)
    at(tmp_path / "tree", "alias_bundle", NEW).parent.symlink_to(precious.parent)
    assert pith("export", "tree").code in (0, 6)
    assert precious.read_text() == "precious"


def test_full_disk_leaves_no_partial_file(pith, tree):
    before = {path: path.read_bytes() for path in files(tree)}
    pith.load(make_bundle(NEW, built_at=LATER))
    assert "tree" in pith("export", "tree", wrapper=harm.ulimit("-f", 2048), code=6).err
    assert {path: path.read_bytes() for path in files(tree)} == before


def test_folder_that_cannot_be_made_is_a_storage_error(pith):
    harm.store(pith, [NEW])
    pith.write("plain", "")
    assert "plain" in pith("export", "plain/tree", code=6).err


def test_file_mirror_that_is_no_plain_file_does_not_hang(pith, tree, new_pith):
    trap = at(pith.directory / "trap", "bundle", NEW)
    trap.parent.mkdir(parents=True)
    os.mkfifo(trap)
    client = new_pith().use(mirrors=[(pith.directory / "trap").as_uri(), tree.as_uri()])
    client("resolve", NEW.full_number, timeout=20, code=0)


def test_manifest_keeps_its_url_until_another_is_given(pith):
    def base_url(*options):
        manifest = json.loads((export(pith, *options) / "pith-mirrors.json").read_bytes())
        return manifest["mirrors"][0]["base_url"]

    assert base_url("--base-url", "https://a.example") == base_url() == "https://a.example"
    assert base_url("--base-url", "https://b.example") == "https://b.example"
    assert base_url("--base-url", "off") == ""


def test_alias_that_a_later_bundle_dropped_is_removed_for_good(pith, new_pith):
    kept, dropped, moved = dois = ["10.1145/kept", "10.1145/dropped", "10.1145/moved"]
    behind = new_pith()
    for each in (pith, behind):
        each.load(make_bundle(NEW, aliases=[("doi", doi) for doi in dois]))
    export(pith)
    pith.load(make_bundle(NEW, built_at=LATER, aliases=[("doi", kept)]),
              make_bundle(LONE, aliases=[("doi", moved)]))
    tree = export(pith, LONE.id, NEW.id)
    assert LONE.number.encode() in at(tree, "alias_bundle", moved).read_bytes()
    behind("export", tree, code=0)
    assert at(tree, "alias_bundle", kept).exists()
    assert not at(tree, "alias_bundle", dropped).parent.exists()
    assert LONE.number.encode() in at(tree, "alias_bundle", moved).read_bytes()


def test_dropped_alias_that_an_earlier_release_left_is_removed(pith):
    kept, dropped = dois = ["10.1145/kept", "10.1145/a/dropped"]
    first = make_bundle(NEW, aliases=[("doi", doi) for doi in dois])
    pith.load(make_bundle(NEW, built_at=LATER, aliases=[("doi", kept)]))
    tree = export(pith)
    left = at(tree, "alias_bundle", dropped)
    left.parent.mkdir(parents=True)
    left.write_bytes(encode(first))
    export(pith)
    assert at(tree, "alias_bundle", kept).exists() and not left.parent.exists()


def test_doi_of_many_records_is_left_out(pith):
    pith.load(*(make_bundle(paper, aliases=[("doi", "10.1145/all")]) for paper in papers(30)))
    tree = export(pith)
    assert not at(tree, "alias_bundle", "10.1145/all").exists()
    assert all(at(tree, "alias_bundle", paper).exists() for paper in papers(30))


@pytest.mark.parametrize("named", [False, True])
def test_export_stops_at_the_first_write_error(pith, named):
    aliases = harm.ids(harm.store(pith, papers(5))) * named
    result = pith("export", "tree", *aliases, wrapper=harm.ulimit("-f", 2048), code=6)
    assert result.err.count("cannot write") == 1


def test_dash_is_no_folder(pith):
    for options in ([], ["--packs"]):
        assert "pith pack -" in pith("export", *options, "-", code=2).err
    assert not (pith.directory / "-").exists()


def test_temporary_files_of_a_killed_export_are_removed(pith, tree):
    before = files(tree)
    (at(tree, "bundle", NEW).parent / ".pith-123.tmp").write_text("{")
    (at(tree, "well_known", NEW).parent / ".pith-a1B2c3.tmp").write_text("{")
    assert files(export(pith)) == before
