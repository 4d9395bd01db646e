"""Which sources and routes `resolve` asks, and what their answers amount to."""

import pytest

from support import (answers, assert_mentions, damage, make_bundle, make_paper, make_record,
                     route_path)


@pytest.fixture(autouse=True)
def no_retries(pith):
    pith.use(retries=0)


@pytest.mark.parametrize("route, level", [
    ("bundle", "bundle"), ("well_known", "bundle"), ("state", "record"), ("record", "record")])
def test_any_one_number_route_is_enough(pith, registry, paper, route, level):
    registry.routes = {route}
    registry.add(paper)
    row = pith.row("resolve", paper.full_number, code=0)
    assert (row["verified"], row["origin"]) == (level, registry.url + route_path(route, paper))


def test_number_routes_are_asked_in_order_mirrors_first(pith, registry, mirror, paper):
    row = pith.row("resolve", paper.number, code=1)
    assert row["status"] == "not_found"
    routes = [route_path(name, paper) for name in ("bundle", "well_known", "state", "record")]
    assert mirror.paths == registry.paths == routes
    assert mirror.log[0].time < registry.log[0].time < mirror.log[1].time
    assert registry.log[1].time < mirror.log[2].time


def test_mirror_that_answers_spares_the_registry(pith, registry, mirror, paper):
    mirror.add(paper)
    assert pith.row("resolve", paper.id, code=0)["origin"].startswith(mirror.url)
    assert not registry.log


def test_short_number_is_asked_of_the_registry_first(pith, registry, mirror, paper):
    registry.add(paper)
    mirror.add(paper)
    assert pith.row("resolve", paper.number[:8], code=0)["origin"].startswith(registry.url)


@pytest.mark.parametrize("alias", ["id", "number"])
def test_any_bundle_beats_a_mirrors_lone_record(pith, registry, mirror, paper, alias):
    mirror.routes = {"state", "record", "alias_record"}
    mirror.add(paper)
    registry.routes = {"well_known"}
    registry.add(paper)
    assert pith.row("resolve", getattr(paper, alias), code=0)["verified"] == "bundle"


def test_alias_route_may_only_name_a_number(pith, registry, paper):
    registry.routes = {"bundle", "alias_record"}
    registry.add(paper)
    registry.put("alias_record", paper, {"pith_number": paper.full_number})
    assert pith.row("resolve", paper.doi, code=0)["verified"] == "bundle"
    assert registry.paths == [
        route_path(name, paper) for name in ("alias_bundle", "alias_record", "bundle")]


def test_signed_record_at_the_alias_route_serves_if_there_is_no_bundle(pith, registry, paper):
    registry.put("alias_record", paper, make_record(paper))
    assert pith.row("resolve", paper.id, code=0)["verified"] == "record"


def test_record_without_a_receipt_is_never_an_answer(pith, registry, paper):
    unsigned = {name: value for name, value in make_record(paper).items() if name != "receipt"}
    registry.put("record", paper, unsigned)
    registry.put("alias_record", paper, unsigned)
    assert "ok" not in pith.json("resolve", paper.id, paper.number).statuses
    assert pith.cached() == []


def test_doi_is_encoded_in_the_path(pith, registry, paper):
    doi = "10.5555/(sici)7:1+<12::x>3;2-#?a%b"
    registry.add(paper, aliases=[("doi", doi)])
    assert pith.row("resolve", doi, code=0)["pith_number"] == paper.full_number
    assert registry.paths == [route_path("alias_bundle", doi)]


def test_doi_cannot_climb_out_of_its_route(pith, mirror):
    pith("resolve", "10.5555/../../../secret", code=1)
    assert all(path.startswith("/pith/10.5555/") for path in mirror.paths)


@pytest.mark.parametrize("source, code, status", [
    ("registry", 404, "not_found"), ("registry", 410, "not_found"),
    ("registry", 400, "network_error"),
    ("registry", 403, "network_error"), ("registry", 429, "network_error"),
    ("registry", 500, "network_error"), ("mirror", 403, "not_found"),
    ("mirror", 502, "network_error")])
def test_which_answers_are_a_miss(pith, request, paper, source, code, status):
    server = request.getfixturevalue(source)
    server.always("*", answers.status(code))
    row = pith.row("resolve", paper.number, code=1 if status == "not_found" else 5)
    assert row["status"] == status
    if status == "network_error":
        assert_mentions(row["error"], code, server.port)


def test_html_is_a_miss_only_at_an_inferred_route(pith, registry, paper):
    registry.always("*", answers.login_page())
    assert pith.row("resolve", paper.id, code=1)["status"] == "not_found"
    assert pith.row("resolve", paper.number, code=5)["status"] == "network_error"


@pytest.mark.parametrize("first, second, status", [
    ("forged", "failing", "rejected"), ("failing", "forged", "rejected"),
    ("missing", "failing", "network_error"), ("failing", "missing", "network_error"),
    ("forged", "missing", "rejected")])
def test_worst_outcome_across_sources_sets_the_status(pith, mirror, registry, paper, first, second,
                                                      status):
    kinds = {"forged": answers.body(damage(make_bundle(paper), "built_at")),
             "failing": answers.status(500), "missing": answers.status(404)}
    mirror.always("*", kinds[first])
    registry.always("*", kinds[second])
    assert pith.row("resolve", paper.number)["status"] == status


def test_bad_sources_never_block_a_good_one(pith, registry, new_registry, untrusted_authority,
                                            paper):
    dead, failing, portal, junk = (new_registry() for _ in range(4))
    untrusted = new_registry(authority=untrusted_authority)
    dead.stop()
    failing.always("*", answers.status(500))
    portal.always("*", answers.login_page())
    junk.always("*", answers.body(b"\xff\x00 junk"))
    pith.use(mirrors=[server.url for server in (dead, failing, portal, junk, untrusted)])
    other = make_paper(1)
    registry.add(paper)
    registry.add(other)
    for row in pith.rows("resolve", paper.id, other.number, code=0):
        assert row["origin"].startswith(registry.url)


def test_certificates_are_checked(pith, new_registry, untrusted_authority, paper):
    server = new_registry(authority=untrusted_authority)
    server.add(paper)
    row = pith.row("resolve", "--registry", server.url, paper.number, code=5)
    assert_mentions(row["error"], "certificate")
    assert not server.log


def test_file_mirror_answers_offline(pith, paper):
    path = pith.write("a folder" + route_path("bundle", paper), make_bundle(paper))
    url = (pith.directory / "a folder").as_uri()
    row = pith.row("resolve", "--offline", "--mirror", url, paper.number, code=0)
    assert row["origin"].endswith(route_path("bundle", paper))
    path.unlink()
    assert pith.row("resolve", paper.id, code=0)["origin"] == "cache"


def test_source_may_have_a_path_and_a_final_slash(pith, new_registry, paper):
    server = new_registry()
    server.always("/lab" + route_path("bundle", paper), answers.body(make_bundle(paper)))
    pith("resolve", "--mirror", f"{server.url}/lab/", paper.number, code=0)
    assert len(server.log) == 1


def test_verbose_traces_requests_on_standard_error(pith, registry, paper):
    registry.routes = {"well_known"}
    registry.add(paper)
    result = pith.json("resolve", "--verbose", paper.number, code=0)
    assert result.statuses == ["ok"]
    for route, code in (("bundle", "404"), ("well_known", "200")):
        url = registry.url + route_path(route, paper)
        assert [line for line in result.err.splitlines()
                if url in line and code in line.replace(url, "")], result


def test_success_is_quiet_without_verbose(pith, registry, paper):
    registry.add(paper)
    assert pith("resolve", paper.id, code=0).err == ""
