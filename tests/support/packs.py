"""Packs and pack mirrors, read and altered with the zstd program rather than with pith."""

import hashlib
import io
import json
import subprocess
from pathlib import Path

from .protocol import Json
from .server import Exchange, Server
from .tls import Authority


def compress(data: bytes, *options: str) -> bytes:
    return subprocess.run(["zstd", "-c", *options], input=data, capture_output=True,
                          check=True).stdout


def decompress(data: bytes) -> bytes:
    return compress(data, "-d")


class PackMirror:
    """The folder that `pith export --packs` wrote."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.url = root.as_uri()
        self.folder = root / "packs"
        self.manifest_path = self.folder / "manifest.json"

    @property
    def manifest(self) -> Json:
        manifest: Json = json.loads(self.manifest_path.read_bytes())
        return manifest

    def paths(self, kind: str = "packs") -> list[Path]:
        """The listed files of one kind, "packs" or "index"."""
        return [self.folder / entry["name"] for entry in self.manifest[kind]]

    def documents(self) -> list[bytes]:
        """Every document in the packs, provided that each is one line."""
        return [line for path in self.paths()
                for line in decompress(path.read_bytes()).splitlines() if line]

    def index_records(self) -> list[tuple[int, bytes, bytes]]:
        """The kind, key and value of each record in the files of the index."""
        records = []
        for path in self.paths("index"):
            stream = io.BytesIO(decompress(path.read_bytes()))
            stream.readline()
            while kind := _number(stream):
                records.append((kind, stream.read(_number(stream) - 1),
                                stream.read(_number(stream) - 1)))
        return records

    def is_sound(self) -> bool:
        manifest = self.manifest
        return all(_describe((self.folder / entry["name"]).read_bytes()).items() <= entry.items()
                   for entry in manifest["packs"] + manifest["index"])

    def edit(self, kind: str = "packs", at: int = 0, **fields: object) -> None:
        """Changes one entry of the manifest."""
        manifest = self.manifest
        manifest[kind][at].update(fields)
        self.manifest_path.write_text(json.dumps(manifest))

    def replace(self, data: bytes, kind: str = "packs", at: int = 0) -> None:
        """Changes a file, and makes the manifest agree."""
        self.paths(kind)[at].write_bytes(data)
        self.edit(kind, at, **_describe(data))


def _number(stream: io.BytesIO) -> int:
    """Reads one number in LEB128."""
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 | _number(stream) << 7


def _describe(data: bytes) -> Json:
    return {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}


class FolderServer(Server):
    """Serves the files under `root`."""

    def __init__(self, authority: Authority, root: Path) -> None:
        self.root = root
        super().__init__(authority)

    def answer(self, exchange: Exchange) -> None:
        path = self.root / exchange.request.path.lstrip("/")
        if path.is_file():
            exchange.send(200, path.read_bytes(), "application/octet-stream")
        else:
            super().answer(exchange)
