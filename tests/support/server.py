"""A threaded HTTPS server on loopback, with a request log and scripted answers."""

import contextlib
import dataclasses
import fnmatch
import http
import io
import socket
import ssl
import threading
import time
import urllib.parse
from collections.abc import Callable, Mapping
from typing import TypeVar

from .tls import Authority

_Server = TypeVar("_Server", bound="Server")
_REASONS = {status.value: status.phrase for status in http.HTTPStatus}


@dataclasses.dataclass
class Request:
    """An entry of the log, made before the answer is sent."""

    target: str                         # As sent, with its query.
    path: str                           # Percent-decoded, without the query.
    query: dict[str, str]
    headers: dict[str, str]             # Names in lower case.
    time: float                         # time.monotonic() on arrival.
    connection: int                     # Counted from 1.
    status: int | None = None


class Exchange:
    """One request and the means to answer it."""

    def __init__(self, server: "Server", request: Request, connection: ssl.SSLSocket) -> None:
        self.server = server
        self.request = request
        self.connection = connection
        self.keep_alive = True

    def head(self, status: int, headers: Mapping[str, str], start: bytes = b"") -> None:
        """Sends the status, exactly these headers, and the start of the body."""
        self.request.status = status
        lines = [f"HTTP/1.1 {status} {_REASONS.get(status, 'Unknown')}",
                 *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        self.connection.sendall("\r\n".join(lines).encode() + start)

    def send(self, status: int, body: bytes = b"", content_type: str = "application/json",
             headers: Mapping[str, str] | None = None) -> None:
        self.head(status, {"Content-Type": content_type, "Content-Length": str(len(body)),
                           **(headers or {})}, body)

    def pause(self, seconds: float) -> None:
        """Sleeps; if the server stops meanwhile, the answer ends here."""
        if self.server.stopping.wait(seconds):
            raise ConnectionAbortedError


Answer = Callable[[Exchange], None]


def reserve_port() -> socket.socket:
    """A socket that keeps a loopback port from others; a server may still listen on it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Server:
    """Listens from its creation until close() or the end of a `with` block.

    url            https://127.0.0.1:PORT; the certificate also covers localhost
    log, paths     every Request so far, and just their paths
    connections    how many were accepted, failed handshakes included
    most_at_once   the most requests that were being answered at one time
    """

    def __init__(self, authority: Authority) -> None:
        self.authority = authority
        self.log: list[Request] = []
        self.connections = 0
        self.most_at_once = 0
        self.stopping = threading.Event()
        self._at_once = 0
        self._lock = threading.Lock()
        self._once: dict[str, list[Answer]] = {}
        self._always: dict[str, Answer] = {}
        self._open: set[ssl.SSLSocket] = set()
        self._holder = reserve_port()
        self.port: int = self._holder.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self.start()

    def answer(self, exchange: Exchange) -> None:
        """The unscripted answer, which subclasses define."""
        exchange.send(404, b'{"detail":"no such thing here"}')

    def script(self, pattern: str, *answers: Answer) -> None:
        """Gives the next requests whose path fits the shell pattern these answers, one each."""
        with self._lock:
            self._once.setdefault(pattern, []).extend(answers)

    def always(self, pattern: str, answer: Answer) -> None:
        """Answers so at every path that fits ("*" for all), once script()'s answers are spent."""
        with self._lock:
            self._always[pattern] = answer

    def forget(self) -> None:
        """Drops the scripted answers, the log and the counts."""
        with self._lock:
            self._once.clear()
            self._always.clear()
            self.log.clear()
            self.connections = self.most_at_once = 0

    @property
    def paths(self) -> list[str]:
        return [request.path for request in self.log]

    def wait_for_requests(self, count: int, timeout: float = 20) -> None:
        deadline = time.monotonic() + timeout
        while len(self.log) < count:
            if time.monotonic() > deadline:
                raise TimeoutError(f"wanted {count} requests, got {self.paths}")
            time.sleep(0.002)

    def start(self) -> None:
        """Listens again after stop(), on the same port."""
        self.stopping.clear()
        self._listener = socket.create_server(("127.0.0.1", self.port), backlog=512)
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def stop(self) -> None:
        """Cuts every connection and refuses new ones.  The port stays ours."""
        if self.stopping.is_set():
            return
        self.stopping.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        with self._lock:
            for connection in self._open:
                # SSLSocket's own shutdown would drop the TLS state under the serving thread.
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def close(self) -> None:
        self.stop()
        self._holder.close()

    def __enter__(self: _Server) -> _Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _accept(self) -> None:
        while not self.stopping.is_set():
            with contextlib.suppress(OSError):
                plain, _ = self._listener.accept()
                self.connections += 1
                plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                connection = self.authority.server_context.wrap_socket(
                    plain, server_side=True, do_handshake_on_connect=False)
                with self._lock:
                    self._open.add(connection)
                threading.Thread(target=self._serve, args=(connection, self.connections),
                                 daemon=True).start()

    def _serve(self, connection: ssl.SSLSocket, serial: int) -> None:
        try:
            with contextlib.suppress(OSError), connection.makefile("rb") as stream:
                connection.do_handshake()
                while request := _read_request(stream, serial):
                    exchange = Exchange(self, request, connection)
                    self._dispatch(exchange)
                    if not exchange.keep_alive:
                        break
        finally:
            with self._lock:
                self._open.discard(connection)
                connection.close()

    def _dispatch(self, exchange: Exchange) -> None:
        with self._lock:
            self.log.append(exchange.request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            answer = self._choose(exchange.request.path)
        try:
            answer(exchange)
        finally:
            with self._lock:
                self._at_once -= 1

    def _choose(self, path: str) -> Answer:
        for pattern, answers in self._once.items():
            if answers and fnmatch.fnmatchcase(path, pattern):
                return answers.pop(0)
        for pattern, answer in reversed(self._always.items()):
            if fnmatch.fnmatchcase(path, pattern):
                return answer
        return self.answer


def _read_request(stream: io.BufferedReader, serial: int) -> Request | None:
    words = stream.readline().decode("latin-1").split()
    if len(words) != 3:
        return None
    headers = {}
    while line := stream.readline().decode("latin-1").strip():
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    path, _, query = words[1].partition("?")
    return Request(words[1], urllib.parse.unquote(path), dict(urllib.parse.parse_qsl(query)),
                   headers, time.monotonic(), serial)
