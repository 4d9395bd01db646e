"""Answers and faults for Server.script() and Server.always().

    registry.script("*/bundle.json", answers.status(429, {"Retry-After": "1"}))
    mirror.always("*", answers.endless())

Any function of one server.Exchange will do as well.
"""

import functools
import socket
import struct
import zlib
from collections.abc import Mapping

from . import protocol
from .protocol import Json
from .server import Answer, Exchange

_JSON = {"Content-Type": "application/json"}
_CHUNKED = _JSON | {"Transfer-Encoding": "chunked"}


def _bytes(content: Json | bytes) -> bytes:
    return content if isinstance(content, bytes) else protocol.encode(content)


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


def normal() -> Answer:
    """What the server would have said; lets a script skip a request."""
    return lambda exchange: exchange.server.answer(exchange)


def body(content: Json | bytes, content_type: str = "application/json",
         headers: Mapping[str, str] | None = None) -> Answer:
    """200 with this document or these bytes."""
    data = _bytes(content)
    return lambda exchange: exchange.send(200, data, content_type, headers)


def status(code: int, headers: Mapping[str, str] | None = None, text: bytes = b"") -> Answer:
    return lambda exchange: exchange.send(code, text, "text/plain", headers)


def delay(seconds: float, then: Answer = normal()) -> Answer:
    def answer(exchange: Exchange) -> None:
        exchange.pause(seconds)
        then(exchange)
    return answer


def silence() -> Answer:
    """Takes the request and says nothing."""
    return delay(3600)


def redirect(location: str, code: int = 302) -> Answer:
    return status(code, {"Location": location})


def redirect_loop() -> Answer:
    """Redirects to the same target; use it with always()."""
    return lambda exchange: redirect(exchange.request.target)(exchange)


def login_page() -> Answer:
    """200 with the HTML of a captive portal."""
    return body(b"<!DOCTYPE html>\n<html><head><title>Guest network</title></head><body>"
                b"<form method=post>Sign in to go on: <input name=room></form></body></html>\n",
                "text/html; charset=utf-8")


def endless() -> Answer:
    """A JSON string that never closes, as fast as the client reads."""
    def answer(exchange: Exchange) -> None:
        exchange.head(200, _CHUNKED, _chunk(b'{"bundle_type":"'))
        piece = _chunk(b"a" * 65536)
        while True:
            exchange.connection.sendall(piece)
    return answer


def drip(interval: float = 0.05) -> Answer:
    """One byte every `interval` seconds, for ever."""
    def answer(exchange: Exchange) -> None:
        exchange.head(200, _CHUNKED, _chunk(b"{"))
        while True:
            exchange.pause(interval)
            exchange.connection.sendall(_chunk(b" "))
    return answer


@functools.cache
def _bomb(mebibytes: int) -> bytes:
    """After a full flush deflate starts afresh, so one compressed block can be repeated."""
    spaces = b" " * (1 << 20)
    packer = zlib.compressobj(wbits=31)
    start = packer.compress(b"{") + packer.flush(zlib.Z_FULL_FLUSH)
    block = packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH)
    checksum = zlib.crc32(b"{")
    for _ in range(mebibytes):
        checksum = zlib.crc32(spaces, checksum)
    trailer = struct.pack("<II", checksum, (1 + (mebibytes << 20)) % (1 << 32))
    return start + block * mebibytes + packer.flush()[:-len(trailer)] + trailer


def gzip_bomb(mebibytes: int = 512) -> Answer:
    """A valid gzip body that is about a thousand times larger when decoded."""
    return body(_bomb(mebibytes), headers={"Content-Encoding": "gzip"})


def empty_objects(mebibytes: int = 7) -> Answer:
    """Valid JSON under the size limit that is very costly to parse."""
    return body(b'{"events":[' + b"{}," * ((mebibytes << 20) // 3) + b"{}]}")


def cut(content: Json | bytes, admit: bool = True) -> Answer:
    """Half of the body.  With `admit` false, Content-Length claims that this is all of it."""
    data = _bytes(content)
    half = data[:len(data) // 2]

    def answer(exchange: Exchange) -> None:
        exchange.head(200, _JSON | {"Content-Length": str(len(data if admit else half))}, half)
        exchange.keep_alive = False
    return answer


def reset() -> Answer:
    """A TCP reset in place of an answer."""
    def answer(exchange: Exchange) -> None:
        exchange.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        exchange.keep_alive = False
    return answer
