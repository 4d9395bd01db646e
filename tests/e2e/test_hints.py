"""Signed mirror hints and learned hosts.  Every hint here names a server of the test's own."""

import contextlib
import socket

import pytest

import harm
import support
from harm import LATER, answered, numbers, papers
from support import BUILT_AT, answers, make_bundle, make_hint

KNOWN, WANTED = papers(2)


@pytest.fixture
def host(pith, new_registry):
    """A server with WANTED and a later build of KNOWN, of which pith has not been told."""
    server = new_registry()
    server.add(KNOWN, hints=[server.url], built_at=LATER)
    server.add(WANTED, hints=[server.url])
    pith.use(hints="any", retries=0)
    return server


@pytest.fixture
def hinted(pith, host):
    """The same, named by the cached bundle of KNOWN."""
    pith.load(make_bundle(KNOWN, hints=[host.url]))
    return host


def refresh(pith, *options, **run_options):
    return pith.row("resolve", "--refresh", *options, KNOWN.full_number, code=0, **run_options)


@pytest.mark.parametrize("trouble", ["miss", "down", "off"])
def test_own_hint_answers_when_the_registry_does_not(pith, registry, hinted, trouble):
    if trouble == "down":
        registry.stop()
    row = refresh(pith, *(["--registry", "off"] if trouble == "off" else []))
    assert (row["built_at"], row["stale"]) == (LATER, False)
    assert row["origin"].startswith(hinted.url)


def test_hints_come_after_mirrors_and_the_registry(pith, registry, mirror, hinted):
    mirror.add(KNOWN, hints=[hinted.url], built_at=LATER)
    assert refresh(pith)["origin"].startswith(mirror.url)
    assert registry.log and hinted.connections == 0


def test_primary_hint_is_asked_first(pith, host, new_registry):
    second = new_registry()
    pith.load(make_bundle(KNOWN, hints=[make_hint(KNOWN, second.url, "mirror"),
                                        make_hint(KNOWN, host.url, "primary")]))
    assert refresh(pith)["built_at"] == LATER
    assert second.connections == 0


def test_learned_host_gives_an_uncached_paper_while_the_registry_is_down(pith, registry, hinted):
    registry.stop()
    row = pith.row("resolve", WANTED.full_number, code=0)
    assert row["verified"] == "bundle" and row["origin"].startswith(hinted.url)


def test_learned_host_is_not_asked_while_the_registry_answers(pith, registry, hinted):
    assert pith.row("resolve", WANTED.full_number)["status"] == "not_found"
    assert hinted.connections == 0


def test_learned_host_is_asked_only_for_full_numbers(pith, registry, hinted):
    registry.stop()
    result = pith.json("resolve", WANTED.id, WANTED.doi, f"pith:{WANTED.number[:16]}")
    assert result.statuses == ["network_error"] * 3
    assert hinted.connections == 0


def test_learned_hosts_outlive_a_rebuild(pith, registry, hinted):
    registry.stop()
    pith("cache", "rebuild", code=0)
    pith("resolve", WANTED.full_number, code=0)


def test_no_host_is_learned_from_a_bundle_that_fails(pith, registry, host):
    forged = make_bundle(KNOWN, hints=[host.url], key=support.OTHER_KEY)
    pith("import", pith.write("forged.json", forged), code=4)
    registry.stop()
    pith("resolve", WANTED.full_number, code=5)
    assert host.connections == 0


def test_host_named_under_a_key_no_longer_trusted_is_not_asked(pith, registry, host):
    other = make_bundle(KNOWN, hints=[host.url], key=support.OTHER_KEY)
    pith("import", "--trust-key", support.OTHER_KEY.base64, pith.write("other.json", other), code=0)
    registry.stop()
    pith("resolve", WANTED.full_number, code=5)
    assert host.connections == 0


@pytest.mark.parametrize("fault", [
    answers.status(500), answers.login_page(), answers.body(harm.encoded(papers(1, 2)[0])),
    answers.body(make_bundle(WANTED, key=support.OTHER_KEY)),
], ids=["500", "login page", "another paper", "forged"])
def test_hinted_hosts_failure_never_sets_the_status(pith, registry, hinted, fault):
    hinted.always("*", fault)
    assert refresh(pith)["built_at"] == BUILT_AT
    registry.stop()
    hinted.log.clear()
    assert pith.row("resolve", WANTED.full_number, code=5)["status"] == "network_error"
    assert hinted.log and harm.cached(pith) == {KNOWN.full_number}


def test_hints_and_learned_hosts_are_bounded(pith, registry, host):
    """Each base URL is a folder on the one server, which has nothing there."""
    def folders_asked():
        return {path.split("/")[1] for path in host.paths}

    pith.load(*(make_bundle(paper, hints=[f"{host.url}/m{paper.id}-{n}" for n in range(30)])
                for paper in papers(10, 2) + [KNOWN]))
    refresh(pith)
    assert 1 <= len(folders_asked()) <= 4
    host.forget()
    registry.stop()
    pith("resolve", WANTED.full_number, code=5)
    assert 1 <= len(folders_asked()) <= 8


def test_rate_limits_a_hinted_host(pith, registry, hinted):
    wanted = papers(12, 2)
    for paper in wanted:
        hinted.add(paper, hints=[hinted.url])
    registry.stop()
    result = pith.json("fetch", "--rate", 20, *numbers(wanted), code=0)
    assert answered(result) == numbers(wanted)
    assert hinted.log[-1].time - hinted.log[0].time >= 8 / 20


def test_only_https_hints_are_followed(pith, host, cleanup, tmp_path):
    plain = harm.Tripwire(cleanup)
    pith.write(f"tree/pith/{KNOWN.number}/bundle.json",
               make_bundle(KNOWN, hints=[], built_at=LATER))
    pith.load(make_bundle(KNOWN, hints=[plain.url, (tmp_path / "tree").as_uri(),
                                        make_hint(KNOWN, host.url) | {"mirror_type": "ipfs"}]))
    assert refresh(pith, "--timeout", 2)["built_at"] == BUILT_AT
    plain.assert_untouched()
    assert host.connections == 0


@pytest.mark.parametrize("options", [["--hints", "off"], ["--offline"]], ids=" ".join)
def test_hints_can_be_turned_off(pith, registry, hinted, options):
    registry.stop()
    assert refresh(pith, *options)["stale"] is True
    assert pith.row("resolve", *options, WANTED.full_number)["status"] != "ok"
    assert hinted.connections == 0


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f000001",
                                  "[::ffff:127.0.0.1]"])
def test_public_hints_never_reach_loopback(pith, registry, host, cleanup, name):
    # localhost has an IPv6 address too, where the port must be ours as well.
    with contextlib.suppress(OSError):
        cleanup.enter_context(socket.socket(socket.AF_INET6)).bind(("::1", host.port))
    pith.load(make_bundle(KNOWN, hints=[f"https://{name}:{host.port}"]))
    registry.stop()
    pith.use(hints="public")
    assert refresh(pith)["stale"] is True
    pith("resolve", WANTED.full_number, code=5)
    assert host.connections == 0


def test_public_is_the_default(pith, hinted):
    assert refresh(pith, env={"PITH_HINTS": None})["stale"] is True
    assert hinted.connections == 0


def test_public_hint_does_not_ride_on_a_mirrors_connection(pith, host):
    pith.load(make_bundle(KNOWN, hints=[host.url]))
    row = refresh(pith, "--hints", "public", "--mirror", f"{host.url}/empty")
    assert row["built_at"] == BUILT_AT
    assert host.paths and all(path.startswith("/empty/") for path in host.paths)


def test_literal_loopback_hint_is_not_handed_to_a_proxy(pith, hinted, cleanup):
    proxy = harm.Tripwire(cleanup)
    row = refresh(pith, "--hints", "public", "--timeout", 2, env={"https_proxy": proxy.url})
    assert row["stale"] is True
    proxy.assert_untouched()
    assert hinted.connections == 0


def test_address_rule_spares_the_users_sources_and_their_redirects(pith, mirror, host):
    mirror.always("*", answers.redirect(host.url + support.route_path("bundle", WANTED)))
    pith("resolve", "--hints", "public", WANTED.full_number, code=0)
