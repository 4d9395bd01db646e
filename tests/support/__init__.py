"""An independent Python side of the Pith protocol, for the tests, the demo and the benchmark.

papers, words     made-up papers
documents, keys   their bundles, states, records and events, signed with a test key
sealing           damage to one field, with the outer layers made good again
protocol          canonical JSON, digests, numbers and the merge
verifier          what a document proves
server, answers   a loopback HTTPS server with a log, and faults to script it with
registry, arxiv   the registry's routes; OAI-PMH and snapshot lines
nginx, tls        a real web server; certificates for all of them
runner, heap      the binary under test, and its memory
"""

from . import answers
from .arxiv import Arxiv, oai_document, oai_error, oai_record, snapshot_line
from .documents import (BUILT_AT, NOWHERE, make_bundle, make_event, make_hint, make_record,
                        make_state)
from .keys import OTHER_KEY, TEST_KEY, Key
from .nginx import Nginx
from .papers import Paper, colliding_papers, make_paper, make_papers
from .protocol import PINNED_KEY, Json, canonical, encode
from .registry import ROUTES, Registry, paper_page, route_path
from .runner import Pith, Process, Result, assert_mentions
from .sealing import ALTER, REMOVE, damage, leaves, reseal
from .tls import Authority
from .verifier import Rejected, Verified, verify

__all__ = [
    "ALTER", "BUILT_AT", "NOWHERE", "OTHER_KEY", "PINNED_KEY", "REMOVE", "ROUTES", "TEST_KEY",
    "Arxiv", "Authority", "Json", "Key", "Nginx", "Paper", "Pith", "Process", "Registry",
    "Rejected", "Result", "Verified",
    "answers", "assert_mentions", "canonical", "colliding_papers", "damage", "encode", "leaves",
    "make_bundle", "make_event", "make_hint", "make_paper", "make_papers", "make_record",
    "make_state", "oai_document", "oai_error", "oai_record", "paper_page", "reseal", "route_path",
    "snapshot_line", "verify",
]
