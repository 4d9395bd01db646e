"""Made-up papers: what arXiv knows about one, and the record and number that follow."""

import dataclasses
import functools
import random
from collections.abc import Mapping
from typing import Any

from . import protocol, words
from .protocol import Json

_CATEGORIES = """astro-ph.CO astro-ph.GA astro-ph.SR cond-mat.mes-hall cond-mat.stat-mech cs.AI
cs.CL cs.CR cs.CV cs.DS cs.LG cs.PL eess.SP gr-qc hep-ph hep-th math.AG math.AP math.CO math.PR
nucl-th physics.optics q-bio.NC quant-ph stat.ML""".split()
_LICENSES = 3 * ["http://arxiv.org/licenses/nonexclusive-distrib/1.0/"] + [
    "http://creativecommons.org/licenses/by/4.0/",
    "http://creativecommons.org/licenses/by-nc-sa/4.0/"]
_PAPERS_A_MONTH = 25000


@dataclasses.dataclass(frozen=True)
class Paper:
    """One version of a paper.  `paper.but(version=2)` is a changed copy."""

    id: str
    title: str
    abstract: str
    authors: tuple[str, ...]            # In the paper's own order.
    categories: tuple[str, ...]         # The primary one first.
    license: str                        # "" for none.
    submitted_at: str
    updated: str                        # arXiv's date of last modification, YYYY-MM-DD.
    version: int = 1
    dois: tuple[str, ...] = ()          # Publishers' DOIs, which only arXiv lists.
    kind: str = "arxiv"
    extra_metadata: Mapping[str, Any] = dataclasses.field(default_factory=dict, hash=False)

    def but(self, **changes: Any) -> "Paper":
        return dataclasses.replace(self, **changes)

    @property
    def record(self) -> Json:
        """A fresh copy of the canonical record."""
        return {
            "source": {"id": self.id, "kind": self.kind, "version": self.version},
            "metadata": {
                "license": self.license,
                "primary_cat": self.categories[0],
                "submitted_at": self.submitted_at,
                "cross_cats_sorted": sorted(self.categories[1:]),
                "title_canon_sha256": protocol.text_hash(self.title),
                "abstract_canon_sha256": protocol.text_hash(self.abstract),
                **self.extra_metadata,
            },
            "schema_version": "1.0",
        }

    @functools.cached_property
    def digest(self) -> bytes:
        return protocol.digest(self.record)

    @functools.cached_property
    def number(self) -> str:
        """The bare number, as in routes."""
        return protocol.number_of(self.digest)

    @property
    def full_number(self) -> str:
        """pith:YYYY:NUMBER."""
        return f"pith:{self.submitted_at[:4]}:{self.number}"

    @property
    def versioned_id(self) -> str:
        return f"{self.id}v{self.version}"

    @property
    def doi(self) -> str:
        """arXiv's own DOI."""
        return f"10.48550/arxiv.{self.id}"

    @property
    def aliases(self) -> list[str]:
        """The six derived aliases."""
        return list(protocol.derived_aliases(self.record).values())

    @property
    def signed_authors(self) -> list[str]:
        """The authors as a bundle lists them."""
        return sorted(self.authors)


def paper_id(seed: int) -> str:
    """The arXiv id of make_paper(seed): 1501.00001 for 0, and ascending."""
    months, serial = divmod(seed, _PAPERS_A_MONTH)
    return f"{15 + months // 12}{months % 12 + 1:02}.{serial + 1:05}"


def make_paper(seed: int = 0, **changes: Any) -> Paper:
    """The same paper for the same seed: version 1, ASCII, with no publisher's DOI.

    Keywords replace fields: make_paper(3, id="hep-th/9901001", title="On $x$").
    """
    rng = random.Random(seed)
    arxiv_id = paper_id(seed)
    day = f"20{arxiv_id[:2]}-{arxiv_id[2:4]}-{rng.randint(1, 28):02}"
    minutes, second = divmod(rng.randrange(86400), 60)
    fields: Json = {
        "id": arxiv_id,
        "title": words.title(rng),
        "abstract": words.abstract(rng),
        "authors": words.authors(rng),
        "categories": tuple(rng.sample(_CATEGORIES, rng.choice((1, 1, 1, 2, 2, 3)))),
        "license": rng.choice(_LICENSES),
        "submitted_at": f"{day}T{minutes // 60:02}:{minutes % 60:02}:{second:02}Z",
        "updated": day,
    }
    return Paper(**fields | changes)


def make_papers(count: int, first: int = 0) -> list[Paper]:
    return [make_paper(seed) for seed in range(first, first + count)]


def colliding_papers() -> tuple[Paper, Paper]:
    """Two papers whose numbers share eight characters, found by a birthday search."""
    return make_paper(900, abstract="Draft 476769"), make_paper(901, abstract="Draft 30366")
