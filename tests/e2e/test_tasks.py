"""What may wait for what, and when threads are used."""

import os
import subprocess
from pathlib import Path

import pytest

import harm
from harm import answered, ids, numbers, papers, publish
from support import answers
from support.catalogs import ArxivSearch, OpenAlex


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="threads cannot be counted")
def test_cache_hits_start_no_thread(pith, registry):
    stored = harm.store(pith, papers(3))
    process = pith.start("resolve", "--json", "-")
    for alias in (alias for paper in stored for alias in paper.aliases):
        assert process.ask(alias)["status"] == "ok"
    assert len(os.listdir(f"/proc/{process.popen.pid}/task")) == 1


def test_fetch_works_where_no_thread_can_be_made(pith, registry):
    shim = pith.write("alone.c", "int pthread_create(void) { return 11; }")
    if pith.sanitized or subprocess.run(["cc", "-shared", "-fPIC", "-o", "alone.so", shim],
                                        cwd=pith.directory).returncode:
        pytest.skip("threads cannot be refused")
    wanted = publish(registry, papers(70))
    result = pith.json("fetch", *ids(wanted + wanted), code=0,
                       env={"LD_PRELOAD": str(pith.directory / "alone.so")})
    assert answered(result) == numbers(wanted + wanted)


def test_inputs_that_wait_for_a_catalog_hold_up_no_download(pith, registry, authority, cleanup):
    catalog = cleanup.enter_context(OpenAlex(authority))
    catalog.always("*", answers.silence())
    wanted = publish(registry, papers(20))
    pith.use(openalex=catalog.endpoint).start(
        "fetch", *(f"10.5555/hung.{n}" for n in range(400)), *ids(wanted))
    harm.wait_until(lambda: harm.cached(pith) == set(numbers(wanted)), "the downloads")


def test_oai_does_not_wait_for_a_hung_search(pith, registry, arxiv, authority, cleanup, paper):
    search = cleanup.enter_context(ArxivSearch(authority))
    search.always("*", answers.silence())
    registry.routes = {"bundle"}
    registry.add(paper)
    arxiv.add(paper)
    pith.write("a.bib", "@misc{k, title = {Tidal Heating of Icy Moons}}\n")
    process = pith.use(arxiv_search=search.endpoint, timeout=300).start("fetch", "a.bib", "-")
    search.wait_for_requests(1)
    process.send(paper.id)
    harm.wait_until(lambda: harm.cached(pith) == {paper.full_number}, "the download")
    search.wait_for_requests(2)
