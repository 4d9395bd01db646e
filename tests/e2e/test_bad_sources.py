"""Each bad source costs bounded time and memory, changes nothing, and lets a good one answer."""

import pytest

import harm
import support
from harm import EARLIER, LATER, answered, numbers, papers
from support import answers

CACHED, WANTED = papers(2)
FAULTS = {
    "endless": answers.endless,
    "drip": answers.drip,
    "bomb": answers.gzip_bomb,
    "empty objects": answers.empty_objects,
    "redirect loop": answers.redirect_loop,
    "huge Retry-After": lambda: answers.status(503, {"Retry-After": "999999999999"}),
    "login page": answers.login_page,
    "cut": lambda: answers.cut(harm.encoded(WANTED)),
    "cut unadmitted": lambda: answers.cut(harm.encoded(WANTED), admit=False),
    "reset": answers.reset,
    "deep": lambda: answers.body(b"[" * harm.MIB),
    "false gzip": lambda: answers.body(b"plain", headers={"Content-Encoding": "gzip"}),
}
# Where the protocol leaves open whether something "arrived", either failure will do.
NETWORK_ERRORS = {"drip", "redirect loop", "huge Retry-After", "login page", "cut", "reset"}


@pytest.fixture(autouse=True)
def cached(pith):
    harm.store(pith.use(retries=0), [CACHED])


def bounded(pith, *arguments, code=None):
    result = pith.json(*arguments, watch_heap=True, timeout=40, code=code)
    assert harm.is_sanitized(pith) or result.peak_heap < 150_000_000, result.peak_heap
    return result


def assert_harmless(pith, bad_url, good, statuses=("network_error",)):
    """Returns the error that the bad source gives when it is the only one."""
    before = pith.rows("list")
    pith.use(registry=bad_url)
    new, old = bounded(pith, "fetch", "--refresh", *numbers([WANTED, CACHED])).rows
    assert new["status"] in statuses, new
    assert (old["status"], old["stale"]) == ("ok", True), old
    assert pith.rows("list") == before
    assert harm.stored_bytes(pith, CACHED) == harm.encoded(CACHED)
    harm.publish(good, [WANTED])
    pith.use(mirrors=bad_url, registry=good.url)
    assert bounded(pith, "fetch", WANTED.full_number, code=0).row["origin"].startswith(good.url)
    assert harm.stored_bytes(pith, WANTED) == harm.encoded(WANTED)
    return new["error"]


@pytest.mark.parametrize("name", FAULTS)
def test_bad_answer(pith, registry, new_registry, name):
    bad = new_registry()
    bad.always("*", FAULTS[name]())
    if name == "drip":
        pith.use(timeout=0.4)
    statuses = ["network_error"] + ([] if name in NETWORK_ERRORS else ["rejected"])
    assert str(bad.port) in assert_harmless(pith, bad.url, registry, statuses)


@pytest.mark.parametrize("name", ["endless", "bomb", "empty objects"])
def test_many_large_bodies_at_once_share_one_budget(pith, registry, mirror, name):
    wanted = harm.publish(registry, papers(24, 1))
    fault = FAULTS[name]()
    for paper in wanted:
        mirror.always(support.route_path("bundle", paper), fault)
    result = bounded(pith, "fetch", "--jobs", 24, *numbers(wanted), code=0)
    assert answered(result) == numbers(wanted)


def test_large_genuine_bundles_all_get_through_the_budget(pith, registry):
    wanted = papers(8, 1)
    for paper in wanted:
        registry.put("bundle", paper, harm.encoded(paper) + b" " * (7 * harm.MIB))
    assert answered(bounded(pith, "fetch", *numbers(wanted), code=0)) == numbers(wanted)


@pytest.mark.parametrize("scheme", ["http", "file"])
def test_redirect_off_https(pith, registry, new_registry, cleanup, scheme):
    plain, bad = harm.Tripwire(cleanup), new_registry()
    saved = pith.write("bundle.json", harm.encoded(WANTED))
    bad.always("*", answers.redirect(plain.url if scheme == "http" else saved.as_uri()))
    assert_harmless(pith, bad.url, registry)
    plain.assert_untouched()


@pytest.mark.parametrize("hops, status", [(5, "ok"), (6, "network_error")])
def test_five_redirects_are_followed(pith, registry, hops, status):
    registry.always(support.route_path("bundle", WANTED), answers.redirect("/hop/1"))
    for hop in range(1, hops):
        registry.always(f"/hop/{hop}", answers.redirect(f"/hop/{hop + 1}"))
    registry.always(f"/hop/{hops}", answers.body(harm.encoded(WANTED)))
    assert pith.row("fetch", WANTED.full_number)["status"] == status


@pytest.mark.parametrize("flaw", ["unknown authority", "another name"])
def test_bad_certificate(pith, registry, new_registry, authority, untrusted_authority, flaw):
    issuer = untrusted_authority
    if flaw == "another name":
        issuer = support.Authority(pith.directory / "issuer", "DNS:elsewhere.invalid")
        pith.use(cacert=pith.write("roots.pem", authority.ca.read_text() + issuer.ca.read_text()))
    bad = new_registry(authority=issuer)
    harm.publish(bad, [CACHED, WANTED])
    assert "certificate" in assert_harmless(pith, bad.url, registry)
    assert not bad.log


@pytest.mark.parametrize("offer", ["older bundle", "state", "record", "state as bundle"])
def test_source_cannot_take_a_record_back(pith, registry, mirror, offer):
    if offer == "older bundle":
        registry.add(CACHED, built_at=EARLIER)
    elif offer == "state as bundle":
        registry.put("bundle", CACHED, support.make_state(CACHED))
    else:
        registry.add(CACHED, built_at=LATER)
        registry.routes = {offer}
    row = bounded(pith, "fetch", "--refresh", CACHED.full_number, code=0).row
    assert (row["verified"], row["built_at"]) == ("bundle", support.BUILT_AT)
    assert harm.stored_bytes(pith, CACHED) == harm.encoded(CACHED)
    mirror.add(CACHED, built_at=LATER)
    assert bounded(pith, "fetch", "--refresh", CACHED.full_number, code=0).row["built_at"] == LATER


@pytest.mark.parametrize("route", ["state", "bundle"])
def test_mirrors_lone_state_does_not_keep_the_bundle_away(pith, registry, mirror, route):
    mirror.put(route, WANTED, support.make_state(WANTED))
    registry.add(WANTED)
    assert pith.row("resolve", WANTED.full_number, code=0)["verified"] == "bundle"


def test_rejected_outranks_network_error_which_outranks_not_found(pith, new_registry):
    empty, down, forger = new_registry(), new_registry(), new_registry()
    down.stop()
    forger.add(WANTED, key=support.OTHER_KEY)
    for servers, status in (([empty, down], "network_error"), ([empty, down, forger], "rejected")):
        for order in (servers, servers[::-1]):
            pith.use(mirrors=[server.url for server in order])
            assert pith.row("fetch", WANTED.full_number)["status"] == status
