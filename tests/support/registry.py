"""A loopback registry, which serves as a mirror or a hinted host too."""

import gzip
import hashlib
from collections.abc import Iterable
from typing import Any

from . import documents, protocol
from .papers import Paper
from .protocol import Json
from .server import Exchange, Server
from .tls import Authority

ROUTES = {
    "bundle": "/pith/{}/bundle.json",
    "well_known": "/.well-known/pith/{}/bundle.json",
    "state": "/pith/{}/state.json",
    "record": "/pith/{}.json",
    "alias_bundle": "/pith/{}/bundle.json",
    "alias_record": "/pith/{}.json",
    "paper_page": "/paper/{}",
}


def route_path(route: str, name: Paper | str) -> str:
    """The path of a route for a number or alias; a Paper gives its number or its id."""
    if isinstance(name, Paper):
        name = name.id if route.startswith(("alias", "paper")) else name.number
    return ROUTES[route].format(name)


def paper_page(numbers: Iterable[str]) -> bytes:
    """HTML that links to these bare numbers in order."""
    links = "".join(f'<li><a href="/pith/{number}">record</a></li>\n' for number in numbers)
    return f"<!DOCTYPE html>\n<html><body><ul>\n{links}</ul></body></html>\n".encode()


class Registry(Server):
    """Serves what was added, at every route in `routes`, and 404 elsewhere.

    routes   the names from ROUTES that answer: all at first; change the set at will
    gzip     compress for clients that accept it (off at first)
    etags    send ETag and honour If-None-Match (on at first)
    """

    def __init__(self, authority: Authority, routes: Iterable[str] = ROUTES) -> None:
        self.routes = set(routes)
        self.gzip = False
        self.etags = True
        self._content: dict[str, dict[str, bytes]] = {route: {} for route in ROUTES}
        super().__init__(authority)

    def add(self, paper: Paper, **options: Any) -> Json:
        """Publishes make_bundle(paper, **options), and returns it."""
        bundle = documents.make_bundle(paper, **options)
        self.publish(bundle)
        return bundle

    def publish(self, bundle: Json, data: bytes | None = None) -> None:
        """Serves a well-formed bundle, as `data` if given.  The latest added takes an alias."""
        data = data or protocol.encode(bundle)
        number = bundle["pith_number"].rpartition(":")[2]
        record = protocol.encode(documents.record_of(bundle))
        self.put("bundle", number, data)
        self.put("well_known", number, data)
        self.put("state", number, bundle["state"])
        self.put("record", number, record)
        self.put("paper_page", bundle["canonical_record"]["source"]["id"], paper_page([number]))
        listed = [alias["alias_value"] for alias in bundle.get("source_aliases", [])]
        for alias in (*protocol.derived_aliases(bundle["canonical_record"]).values(), *listed):
            self.put("alias_bundle", alias, data)
            self.put("alias_record", alias, record)

    def put(self, route: str, name: Paper | str, content: Json | bytes) -> None:
        """Serves anything at one route: put("bundle", paper, damaged)."""
        data = content if isinstance(content, bytes) else protocol.encode(content)
        self._content[route][route_path(route, name)] = data

    def clear(self) -> None:
        """Withdraws everything that was added."""
        for content in self._content.values():
            content.clear()

    def answer(self, exchange: Exchange) -> None:
        path = exchange.request.path
        for route, content in self._content.items():
            if route in self.routes and path in content:
                self._send(exchange, content[path],
                           "text/html" if route == "paper_page" else "application/json")
                return
        super().answer(exchange)

    def _send(self, exchange: Exchange, data: bytes, content_type: str) -> None:
        asked, headers = exchange.request.headers, {}
        if self.etags:
            headers["ETag"] = f'"{hashlib.sha256(data).hexdigest()[:20]}"'
            if asked.get("if-none-match") == headers["ETag"]:
                exchange.head(304, headers)
                return
        if self.gzip and "gzip" in asked.get("accept-encoding", ""):
            data = gzip.compress(data, 1)
            headers["Content-Encoding"] = "gzip"
        exchange.send(200, data, content_type, headers)
