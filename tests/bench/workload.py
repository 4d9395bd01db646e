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


def _batches(count: int) -> list[range]:
    return [range(first, min(first + _BATCH, count)) for first in range(0, count, _BATCH)]


def _kept(folder: Path, count: int, generate: Callable[[Path, int], None]) -> Path:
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
        pool.map(functools.partial(_write_bundles, root), _batches(count), chunksize=1)


class Bundles:
    """`count` bundles, each at pith/ID/bundle.json under `root`."""

    def __init__(self, data: Path, count: int) -> None:
        self.count = count
        self.root = _kept(data / f"bundles-{count}", count, _write_tree)
        self.papers = [varied_paper(seed) for seed in range(count)]


def _snapshot_batch(seeds: range) -> tuple[bytes, bytes]:
    papers = [varied_paper(seed) for seed in seeds]
    text = (f"{paper.id}\t{paper.title}\t{', '.join(paper.authors)}\n" for paper in papers)
    return "".join(map(snapshot_line, papers)).encode(), "".join(text).encode()


def _write_snapshot(folder: Path, count: int) -> None:
    with (multiprocessing.Pool() as pool, open(folder / "snapshot.jsonl", "wb") as snapshot,
          open(folder / "text.tsv", "wb") as text):
        for lines, rows in pool.imap(_snapshot_batch, _batches(count)):
            snapshot.write(lines)
            text.write(rows)


class Snapshot:
    """`count` papers in id order, as snapshot `lines` and as `text`: id, title and authors."""

    def __init__(self, data: Path, count: int) -> None:
        folder = _kept(data / f"snapshot-{count}", count, _write_snapshot)
        self.count = count
        self.lines = folder / "snapshot.jsonl"
        self.text = folder / "text.tsv"

    @functools.cached_property
    def sample(self) -> list[Paper]:
        """About 5,000 papers from all over the file, the last one included."""
        seeds = range(self.count - 1, -1, -(self.count // 5000 | 1))
        return [varied_paper(seed) for seed in seeds]
