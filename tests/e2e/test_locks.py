"""Locks, lock files, owners and file systems: each trouble is named, and nothing is lost."""

import fcntl
import os
import shutil
import signal
import stat
import subprocess
import sys

import pytest

import harm
from harm import answered, cached, ids, numbers, papers, records_file
from support import assert_mentions

WAITING = "waiting for another process"


def lock_file(pith):
    return pith.cache / "records.mdb-lock"


@pytest.fixture
def stored(pith):
    return harm.store(pith, papers(3))


@pytest.fixture
def locked(pith, stored, cleanup):
    """The cache's file, locked as by a rebuild until it is closed."""
    file = cleanup.enter_context(open(records_file(pith)))
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def test_wait_says_what_for_and_holds_up_no_look_up(pith, stored, locked, registry):
    (wanted,) = harm.publish(registry, papers(1, 3))
    process = pith.start("resolve", "--json", wanted.id)
    assert str(records_file(pith)) in process.wait_for_error(WAITING)
    assert answered(pith.json("resolve", *ids(stored), code=0)) == numbers(stored)
    locked.close()
    assert answered(process.finish()) == [wanted.full_number]


def test_waits_obey_signals(pith, stored, locked, registry):
    (wanted,) = harm.publish(registry, papers(1, 3))
    runs = {pith.start(*command): number for command, number in [
        (["fetch", wanted.id], signal.SIGINT),
        (["import", pith.write("new.json", harm.encoded(wanted))], signal.SIGTERM),
        (["cache", "remove", stored[0].id], signal.SIGHUP),
        (["cache", "rebuild"], signal.SIGTERM)]}
    for process, number in runs.items():
        process.wait_for_error(WAITING)
        assert process.kill(number).code == -number
    assert cached(pith) == set(numbers(stored))


@pytest.mark.parametrize("commits", [1, 2])
def test_deleted_lock_file_undoes_no_commit(pith, registry, commits):
    """LMDB picks the last commit by the parity of a count in the lock file."""
    first, last, *others = everything = harm.publish(registry, papers(2 + commits))
    process = pith.start("resolve", "--json", "-")
    assert process.ask(first.id)["status"] == "ok"
    lock_file(pith).unlink()
    for other in others:
        harm.store(pith, [other])
    assert process.ask(others[-1].id)["origin"] == "cache"
    assert process.ask(last.id)["status"] == "ok"
    assert_mentions(process.finish().err, lock_file(pith), "deleted")
    assert cached(pith) == set(numbers(everything))
    pith("cache", "check", code=0)


def test_lock_file_that_missed_a_commit_undoes_none(pith, stored):
    """As when it is deleted and made again while a commit is under way."""
    reader = pith.start("resolve", "--json", "-")
    assert reader.ask(stored[0].id)["status"] == "ok"
    behind = lock_file(pith).rename(pith.directory / "lock")
    harm.store(pith, papers(1, 3))
    behind.rename(lock_file(pith))
    harm.store(pith, papers(1, 4))
    assert cached(pith) == set(numbers(papers(5)))
    pith("cache", "check", code=0)


def test_another_container_with_the_same_process_id(pith, stored, registry):
    """A reader locks the byte of the lock file that its process id numbers; here all are taken."""
    more = harm.publish(registry, papers(2, 3))
    with open(lock_file(pith), "r+") as file:
        fcntl.lockf(file, fcntl.LOCK_EX, 0, 1)
        result = pith.json("resolve", *ids(stored + more), code=0)
        assert answered(result) == numbers(stored + more) and result.err == ""
        pith("cache", "remove", stored[0].id, code=0)
        pith("cache", "check", code=0)
    assert cached(pith) == set(numbers(stored[1:] + more))


def test_rebuild_keeps_owner_and_mode(pith, stored):
    files = [records_file(pith), lock_file(pith)]

    def attributes():
        return [(st.st_uid, st.st_gid, stat.S_IMODE(st.st_mode)) for st in map(os.stat, files)]

    for path, mode in zip(files, (0o640, 0o666)):
        path.chmod(mode)
        if os.geteuid() == 0:
            os.chown(path, harm.NOBODY, harm.NOBODY)
    before = attributes()
    pith("cache", "rebuild", umask=0o077, code=0)
    assert cached(pith) == set(numbers(stored))
    assert attributes() == before


FAKE_NFS = """
#include <sys/vfs.h>
int statfs(const char *path, struct statfs *fs) { fs->f_type = 0x6969; return 0; }
int statfs64(const char *path, struct statfs64 *fs) { fs->f_type = 0x6969; return 0; }
"""

NO_LOCKS = """
#include <errno.h>
int flock(int fd, int operation) { errno = ENOLCK; return -1; }
"""


def preloaded(pith, source):
    """An environment in which those functions replace the C library's."""
    if sys.platform != "linux" or harm.is_sanitized(pith) or not shutil.which("cc"):
        pytest.skip("the C library's functions cannot be replaced here")
    library = pith.directory / "fake.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library,
                    pith.write("fake.c", source)], check=True)
    return {"LD_PRELOAD": str(library)}


def test_nothing_is_written_where_locks_fail(pith, stored):
    env, before = preloaded(pith, NO_LOCKS), harm.contents(pith.cache)
    new = pith.write("new.json", harm.encoded(harm.papers(1, 500)[0]))
    for command in (["import", new], ["cache", "remove", stored[0].id], ["cache", "rebuild"],
                    ["export", "--packs", "lab"], ["import", "--cache", "other", new]):
        assert_mentions(pith(*command, env=env, code=6).err, "cannot lock", "local file system")
    assert harm.contents(pith.cache) == before
    pith("resolve", "--offline", stored[0].id, env=env, code=0)


def test_network_file_system_gets_one_warning_on_writing(pith, paper):
    on_nfs = {"env": preloaded(pith, FAKE_NFS), "code": 0}
    error = pith("import", "-", stdin=harm.encoded(paper), **on_nfs).err
    assert error.count("network file system") == 1
    assert_mentions(error, pith.cache, "--cache", "pith sync")
    assert pith("resolve", paper.id, **on_nfs).err == ""
