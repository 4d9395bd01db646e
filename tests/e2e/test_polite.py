"""Pacing, retries, throttling and dead hosts.  Times are asserted only as lower bounds."""

import email.utils
import re
import time

import pytest

import harm
from harm import answered, numbers, papers, publish
from support import answers, assert_mentions, route_path

SLACK = 0.1     # The server notes a request's arrival a little late when it is busy.


def span(server):
    return server.log[-1].time - server.log[0].time


def test_user_agent_names_the_version(pith, registry, paper):
    version = re.search(r"\d+\.\d+[\w.]*", pith("--version", code=0).out)[0]
    pith("fetch", paper.id)
    assert all(f"pith/{version}" in request.headers["user-agent"] for request in registry.log)
    assert registry.log


@pytest.mark.parametrize("rate, count", [(None, 12), (40, 24)], ids=["default", "40"])
def test_rate_limits_the_registry(pith, registry, rate, count):
    wanted = publish(registry, papers(count))
    result = pith.use(rate=rate)("fetch", *numbers(wanted), code=0)
    assert result.seconds >= (count - 1) / (rate or 10)


def test_rate_counts_misses_too(pith, registry):
    result = pith("fetch", "--rate", 40, *numbers(papers(6)), code=1)
    assert result.seconds >= (len(registry.log) - 1) / 40


def test_own_mirror_is_not_limited(pith, mirror):
    wanted = publish(mirror, papers(60))
    pith("fetch", "--rate", 1, *numbers(wanted), timeout=30, code=0)


@pytest.mark.parametrize("options, jobs", [(["-j", 1], 1), (["--jobs", 3], 3), ([], 16)])
def test_jobs_bounds_requests_in_flight_and_connections(pith, registry, options, jobs):
    wanted = publish(registry, papers(jobs + 8))
    registry.always("*", answers.silence())
    pith.start("fetch", *options, *numbers(wanted))
    registry.wait_for_requests(jobs)
    time.sleep(0.15)
    assert (len(registry.log), registry.connections) == (jobs, jobs)


def test_connections_are_reused(pith, registry):
    pith("fetch", "--jobs", 4, *numbers(publish(registry, papers(60))), code=0)
    assert registry.connections <= 4


@pytest.mark.parametrize("fault", [answers.status(500), answers.status(429), answers.reset()],
                         ids=["500", "429", "reset"])
def test_transient_failure_is_retried_after_a_wait(pith, registry, paper, fault):
    registry.add(paper)
    registry.script("*", fault)
    assert pith.row("fetch", paper.full_number, code=0)["verified"] == "bundle"
    assert registry.paths == [route_path("bundle", paper)] * 2
    assert span(registry) >= 0.02


def test_truncated_json_is_retried(pith, registry, paper):
    registry.script("*", answers.cut(registry.add(paper), admit=False))
    pith("fetch", paper.full_number, code=0)
    assert registry.paths == [route_path("bundle", paper)] * 2


@pytest.mark.parametrize("retries", [0, 2])
def test_retries_are_counted(pith, registry, paper, retries):
    registry.always("*", answers.status(502))
    assert "502" in pith.row("fetch", "--retries", retries, paper.full_number, code=5)["error"]
    assert registry.paths.count(route_path("bundle", paper)) == retries + 1


def test_back_off_has_jitter(pith, registry):
    """Clients that failed together do not all wait equally long."""
    wanted = publish(registry, papers(12))
    for paper in wanted:
        registry.script(route_path("bundle", paper), answers.status(500))
    for process in [pith.start("fetch", number) for number in numbers(wanted)]:
        assert process.finish().code == 0
    times = {}
    for request in registry.log:
        times.setdefault(request.path, []).append(request.time)
    waits = [arrivals[1] - arrivals[0] for arrivals in times.values()]
    assert max(waits) > 1.1 * min(waits), waits


@pytest.mark.parametrize("code, form", [(429, "seconds"), (503, "date")])
def test_retry_after_pauses_the_whole_host(pith, registry, code, form):
    wanted = publish(registry, papers(5))
    resume_at = []

    def throttle(exchange):
        now = time.time()
        until = now + 1 if form == "seconds" else int(now + 1.7)
        resume_at.append(time.monotonic() + until - now)
        value = "1" if form == "seconds" else email.utils.formatdate(until, usegmt=True)
        answers.status(code, {"Retry-After": value})(exchange)

    registry.script("*", throttle)
    assert answered(pith.json("fetch", "--jobs", 1, *numbers(wanted), code=0)) == numbers(wanted)
    assert registry.log[1].time >= resume_at[0] - SLACK


@pytest.mark.parametrize("value", ["-5", "soon", "Thu, 01 Jan 1970 00:00:00 GMT"])
def test_senseless_retry_after_is_an_ordinary_retry(pith, registry, paper, value):
    registry.add(paper)
    registry.script("*", answers.status(503, {"Retry-After": value}))
    pith("fetch", paper.id, timeout=30, code=0)


@pytest.mark.parametrize("value", ["61", "9" * 30, "Fri, 31 Dec 2100 00:00:00 GMT"])
def test_long_retry_after_starts_a_cooldown(pith, registry, value):
    registry.always("*", answers.status(429, {"Retry-After": value}))
    result = pith.json("fetch", "--jobs", 1, *numbers(papers(20)), timeout=30, code=5)
    assert result.statuses == ["network_error"] * 20
    assert len(registry.log) == 1


@pytest.mark.parametrize("code", [403, 429, 500, 503])
def test_refusal_is_never_taken_for_not_found(pith, registry, mirror, paper, code):
    registry.add(paper)
    registry.always("*", answers.status(code))
    row = pith.row("fetch", "--retries", 0, paper.id, code=5)
    assert row["status"] == "network_error" and str(code) in row["error"]
    registry.forget()
    pith("fetch", paper.id, code=0)


def test_failure_at_one_route_is_not_hidden_by_misses_at_the_others(pith, registry, paper):
    registry.always(route_path("bundle", paper), answers.status(500))
    assert pith.row("fetch", "--retries", 0, paper.full_number)["status"] == "network_error"


def test_a_mirrors_403_is_a_miss(pith, mirror, paper):
    mirror.always("*", answers.status(403))
    assert pith.row("fetch", paper.full_number, code=1)["status"] == "not_found"


def test_silent_mirror_gets_a_cooldown(pith, registry, mirror):
    wanted = publish(registry, papers(60))
    mirror.always("*", answers.silence())
    result = pith.json("fetch", "--timeout", 1, "--retries", 0, "--jobs", 8, *numbers(wanted))
    assert answered(result) == numbers(wanted)
    assert len(mirror.log) <= 24


def test_mirror_that_drops_connections_gets_a_cooldown(pith, registry, mirror):
    wanted = publish(registry, papers(100))
    mirror.always("*", answers.reset())
    result = pith.json("fetch", "--jobs", 4, *numbers(wanted), code=0)
    assert answered(result) == numbers(wanted)
    assert mirror.connections < 50


def test_dead_registry_fails_every_input_as_a_network_error(pith, registry):
    cached, *wanted = papers(200)
    harm.store(pith, [cached])
    registry.stop()
    result = pith.json("fetch", "--retries", 1, *numbers([*wanted, cached]), timeout=30, code=5)
    assert result.statuses == ["network_error"] * len(wanted) + ["ok"]
    assert all(str(registry.port) in row["error"] for row in result.rows[:-1])


def test_scattered_failures_start_no_cooldown(pith, registry):
    wanted = publish(registry, papers(60))
    broken = wanted[::5]
    for paper in broken:
        registry.always(f"*{paper.number}*", answers.status(500))
    result = pith.json("fetch", "--retries", 0, "--jobs", 2, *numbers(wanted), code=5)
    assert answered(result) == [
        "network_error" if paper in broken else paper.full_number for paper in wanted]


def test_rate_holds_across_runs(pith, registry):
    wanted = numbers(publish(registry, papers(16)))
    # A first request may arrive long after its turn, so the count starts before any run does.
    started = time.monotonic()
    for process in [pith.start("fetch", "--rate", 20, *wanted[at::4]) for at in range(4)]:
        assert process.finish().code == 0
    assert registry.log[-1].time - started >= 15 / 20


@pytest.mark.parametrize("code", [429, 403])
def test_retry_after_holds_across_runs_and_is_shown(pith, registry, paper, code):
    registry.add(paper)
    registry.script("*", answers.status(code, {"Retry-After": "2"}))
    first = pith.start("fetch", paper.full_number)
    assert_mentions(first.wait_for_error("waiting"), registry.port, "2 s")
    first.kill()
    pith("fetch", paper.full_number, code=0)
    assert span(registry) >= 2 - SLACK


def test_long_retry_after_holds_across_runs(pith, registry, paper):
    registry.always("*", answers.status(429, {"Retry-After": "3600"}))
    pith("fetch", paper.full_number, code=5)
    assert_mentions(pith.row("fetch", paper.full_number, code=5)["error"], "Retry-After", "left")
    assert len(registry.log) == 1


@pytest.mark.parametrize("fault", [
    answers.status(408), answers.status(403, {"cf-mitigated": "challenge"}),
    answers.status(404, {"CF-Mitigated": "challenge"})], ids=["408", "challenge", "as-404"])
def test_time_out_or_challenge_at_a_mirror_is_no_miss(pith, mirror, paper, fault):
    mirror.always("*", fault)
    assert pith.row("fetch", "--retries", 0, paper.full_number)["status"] == "network_error"


def test_slow_link_gets_fewer_requests_at_once(pith, mirror):
    """Each body needs a tenth of the time allowed, if it has the link to itself."""
    wanted = papers(16)
    sharing = []

    def share_link(data):
        def answer(exchange):
            exchange.head(200, {"Content-Length": str(len(data))})
            sharing.append(exchange)
            try:
                for piece in range(10):
                    exchange.pause(0.01 * len(sharing))
                    exchange.connection.sendall(
                        data[len(data) * piece // 10:len(data) * (piece + 1) // 10])
            finally:
                sharing.remove(exchange)
        return answer

    for paper in wanted:
        mirror.always(route_path("bundle", paper), share_link(harm.encoded(paper)))
    result = pith.json("fetch", "--timeout", 1, "--retries", 0, *numbers(wanted))
    assert answered(result) == numbers(wanted)


def test_stalled_first_request_holds_up_no_other(pith, registry):
    registry.script("*", answers.silence())
    pith.start("fetch", *numbers(publish(registry, papers(8))))
    registry.wait_for_requests(8, timeout=10)


def test_http2_host_gets_one_connection(pith, new_pith, new_nginx, tmp_path):
    wanted = papers(40)
    origin = new_pith()
    harm.store(origin, wanted)
    origin("export", tmp_path / "tree", code=0)
    server = new_nginx(tmp_path / "tree")
    pith("fetch", "--mirror", server.url, *numbers(wanted), code=0)
    server.close()
    assert len({connection for _, _, connection, _ in server.requests()}) == 1
