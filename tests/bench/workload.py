"""The benchmark's input: made-up bundles and snapshots, generated on all cores and kept."""

import functools
import multiprocessing
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from support import Paper, encode, make_bundle, make_paper, route_path, snapshot_line

_BATCH = 1000


def varied_paper(seed: int) -> Paper:
    """As on arXiv, some papers have later versions, a publisher's DOI or an accented name."""
    paper = make_paper(seed, version=(1, 1, 2, 1, 1, 3, 2)[seed % 7],
                       dois=(f"10.5555/made.up.{seed}",) if seed % 5 < 2 else ())
    if seed % 8 == 0:
        return paper.but(authors=(*paper.authors[:-1], f"{paper.authors[-1]}\u00e9"))
    return paper


def batches(count: int) -> list[range]:
    return [range(first, min(first + _BATCH, count)) for first in range(0, count, _BATCH)]


def kept(folder: Path, count: int, generate: Callable[[Path, int], None]) -> Path:
    """Generates the folder unless it exists; one that was left half done is never used."""
    if not folder.is_dir():
        print(f"generating {folder}", file=sys.stderr)
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        generate(partial, count)
        partial.rename(folder)
    return folder


def _write_bundles(root: Path, seeds: range) -> None:
    for paper in map(varied_paper, seeds):
        path = root / route_path("alias_bundle", paper).lstrip("/")
        path.parent.mkdir(parents=True)
        path.write_bytes(encode(make_bundle(paper)))


def _write_tree(root: Path, count: int) -> None:
    with multiprocessing.Pool() as pool:
        pool.map(functools.partial(_write_bundles, root), batches(count), chunksize=1)


class Bundles:
    """`count` bundles, each at pith/ID/bundle.json under `root`."""

    def __init__(self, data: Path, count: int) -> None:
        self.count = count
        self.root = kept(data / f"bundles-{count}", count, _write_tree)
        self.papers = [varied_paper(seed) for seed in range(count)]


def _snapshot_batch(seeds: range) -> str:
    return "".join(snapshot_line(varied_paper(seed)) for seed in seeds)


def _write_snapshot(folder: Path, count: int) -> None:
    with multiprocessing.Pool() as pool, open(folder / "snapshot.jsonl", "w") as snapshot:
        snapshot.writelines(pool.imap(_snapshot_batch, batches(count)))


class Snapshot:
    """`count` papers in id order, as snapshot `lines`."""

    def __init__(self, data: Path, count: int) -> None:
        self.count = count
        self.lines = kept(data / f"snapshot-{count}", count, _write_snapshot) / "snapshot.jsonl"
