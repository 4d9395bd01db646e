"""Fixtures for the end-to-end tests; tests/support/__init__.py maps the helpers behind them.

    PITH=path/to/pith [PITH_TEST_SAMPLES=DIR] python3 -m pytest tests/e2e

A typical test:

    def test_cold_resolve(pith, registry, paper):
        registry.add(paper)
        assert pith.row("resolve", paper.id)["pith_number"] == paper.full_number
"""

import contextlib
import itertools
import os
import signal
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS))

import support  # noqa: E402

# A background job starts with SIGINT ignored, and nohup with SIGHUP; pith would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGTERM, signal.SIG_DFL)


@pytest.fixture(scope="session")
def binary():
    """The program under test, named by PITH."""
    path = Path(os.environ.get("PITH", ""))
    if not path.is_file():
        pytest.fail("set PITH to the path of the pith binary", pytrace=False)
    return path.resolve()


@pytest.fixture(scope="session")
def samples():
    """The folder of real documents (registry/, arxiv/), named by PITH_TEST_SAMPLES."""
    path = Path(os.environ.get("PITH_TEST_SAMPLES", ""))
    if not (path / "registry").is_dir():
        pytest.skip("no real documents: PITH_TEST_SAMPLES does not name their folder")
    return path.resolve()


@pytest.fixture(scope="session")
def data():
    """tests/data."""
    return TESTS / "data"


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """The certificate authority that the servers use and pith trusts."""
    return support.Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="session")
def untrusted_authority(tmp_path_factory):
    """For a bad certificate: new_registry(authority=untrusted_authority)."""
    return support.Authority(tmp_path_factory.mktemp("untrusted"))


@pytest.fixture
def cleanup():
    """An ExitStack that unwinds when the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def new_pith(binary, authority, tmp_path, cleanup):
    """Makes further runners, each with its own folder, home and cache, and no sources."""
    serial = itertools.count(1)

    def make(directory=None):
        runner = support.Pith(binary, directory or tmp_path / f"pith{next(serial)}", authority.ca)
        cleanup.callback(runner.close)
        return runner
    return make


@pytest.fixture
def pith(new_pith, tmp_path):
    """A support.Pith that works in tmp_path.

    It has no sources, except those of the `registry`, `mirror` and `arxiv` fixtures that the
    test also asks for.  A hang, a sanitizer report or a crash in any run fails the test.
    """
    return new_pith(tmp_path)


@pytest.fixture
def new_registry(authority, cleanup):
    """Makes a support.Registry that pith has not been told of: new_registry(routes=["bundle"])."""
    def make(routes=support.ROUTES, authority=authority):
        return cleanup.enter_context(support.Registry(authority, routes))
    return make


@pytest.fixture
def registry(pith, new_registry):
    """An empty support.Registry with every route on, set as pith's registry."""
    server = new_registry()
    pith.use(registry=server.url)
    return server


@pytest.fixture
def mirror(pith, new_registry):
    """Another, set as pith's only mirror."""
    server = new_registry()
    pith.use(mirrors=server.url)
    return server


@pytest.fixture
def arxiv(pith, authority, cleanup):
    """An empty support.Arxiv, set as pith's OAI-PMH endpoint."""
    server = cleanup.enter_context(support.Arxiv(authority))
    pith.use(arxiv=server.endpoint)
    return server


@pytest.fixture
def new_nginx(authority, tmp_path_factory, cleanup):
    """Serves a folder with real nginx: new_nginx(folder).url.  Skips if there is no nginx."""
    if support.nginx.NGINX is None:
        pytest.skip("nginx is not installed")

    def make(root, **options):
        prefix = tmp_path_factory.mktemp("nginx")
        return cleanup.enter_context(support.Nginx(authority, root, prefix, **options))
    return make


@pytest.fixture
def paper():
    """A made-up paper; support.make_paper(n) gives others for n above 0."""
    return support.make_paper()
