"""`doctor` tries each source and each route, and says what it found."""

import re

import pytest

from support import (OTHER_KEY, ROUTES, answers, assert_mentions, make_bundle, make_paper,
                     route_path)
from support.catalogs import OpenAlex, SemanticScholar


@pytest.fixture(autouse=True)
def no_retries(pith):
    pith.use(retries=0)


def finding(result, path):
    """The line about a route, and the line of detail below it."""
    found = re.search(rf".*(?<!known){re.escape(path)}\n.*", result.out)
    assert found, result
    return found[0]


def test_every_source_and_route_is_tried_though_the_paper_is_cached(pith, registry, mirror, arxiv,
                                                                    paper):
    pith.load(registry.add(paper))
    mirror.add(paper)
    arxiv.add(paper)
    result = pith("doctor", paper.id, code=0)
    paths = {route: route_path(route, paper) for route in ROUTES}
    assert set(paths.values()) <= set(registry.paths)
    assert set(paths.values()) - {paths["paper_page"]} <= set(mirror.paths)
    assert len(arxiv.log) == 1
    assert_mentions(result.out, registry.url, mirror.url, arxiv.url, *paths.values(), "inferred")


def test_routes_that_answer_are_told_from_those_that_do_not(pith, registry, arxiv, paper):
    registry.routes = {"bundle"}
    registry.add(paper)
    arxiv.add(paper)
    result = pith("doctor", paper.id, code=0)
    assert_mentions(finding(result, route_path("bundle", paper)), "verified")
    for route in ROUTES.keys() - {"bundle"}:
        line = finding(result, route_path(route, paper))
        assert "404" in line and "verified" not in line
    assert_mentions(result.out, "computed", paper.number)
    assert_mentions(pith("doctor", "--arxiv", "off", paper.id).out, "--arxiv", "pith index")


def test_no_alias_is_needed(pith, registry):
    pith("doctor")
    assert [path for path in registry.paths if re.fullmatch(r"/pith/\w{26}/bundle.json", path)]


def test_number_leads_to_the_alias_routes(pith, registry, paper):
    registry.routes = {"bundle"}
    registry.add(paper)
    rows = pith.rows("doctor", paper.number, code=0)
    assert [row["confirmed"] for row in rows if row["outcome"] == "verified"] == [True]
    assert route_path("alias_bundle", paper) in registry.paths


def test_unknown_key_is_named_with_what_to_do(pith, registry, paper):
    registry.add(paper, key=OTHER_KEY)
    assert_mentions(pith("doctor", paper.number, code=4).out, OTHER_KEY.fingerprint, "--trust-key")


def test_another_papers_bundle_is_not_called_verified(pith, registry, paper):
    registry.always("*.json", answers.body(make_bundle(make_paper(1))))
    result = pith("doctor", paper.number, code=4)
    assert "verified" not in finding(result, route_path("bundle", paper))


def test_bad_certificate_is_named_with_what_to_do(pith, new_registry, untrusted_authority, paper):
    server = new_registry(authority=untrusted_authority)
    result = pith("doctor", "--registry", server.url, paper.number, code=5)
    assert_mentions(result.out, "certificate", "--cacert")


def test_dead_mirror_does_not_end_the_examination(pith, registry, mirror, paper):
    mirror.stop()
    registry.add(paper)
    assert_mentions(pith("doctor", paper.id).out, mirror.url, "connect", "verified")


def test_json_gives_a_row_for_each_request(pith, registry, paper):
    registry.add(paper)
    result = pith.json("doctor", paper.id, code=0)
    assert len(result.rows) >= len(ROUTES)
    assert_mentions(result.out, *(route_path(route, paper) for route in ROUTES))


def test_offline_asks_nobody(pith, registry, arxiv):
    result = pith("doctor", "--offline")
    assert_mentions(result.out + result.err, "offline")
    assert registry.connections == arxiv.connections == 0


def test_bad_alias_is_refused(pith, registry):
    assert_mentions(pith("doctor", "2502.0406", code=2).err, "2502.04060")
    assert registry.connections == 0


def test_dead_host_is_reported_once(pith, registry, mirror, paper):
    registry.add(paper)
    mirror.stop()
    folder = (pith.directory / "absent").as_uri()
    rows = pith.rows("doctor", "--mirror", mirror.url, "--mirror", folder, paper.id, code=0)
    assert [row["outcome"] for row in rows if row["source"] == "mirror"] == 2 * ["network_error"]


def test_catalogs_are_tried_and_do_not_set_the_exit_code(pith, registry, authority, cleanup, paper):
    registry.add(paper)
    openalex, scholar = (cleanup.enter_context(kind(authority))
                         for kind in (OpenAlex, SemanticScholar))
    scholar.always("*", answers.status(500))
    pith.use(openalex=openalex.endpoint, semantic_scholar=scholar.endpoint)
    result = pith.json("doctor", paper.id, code=0)
    assert {row["source"]: row["outcome"] for row in result.rows if row["route"] == "catalog"} == {
        "openalex": "answered", "semantic-scholar": "network_error"}
    assert_mentions(result.err, "catalog failed")
    assert_mentions(result.out, "does not know a well-known paper; check the URL")
