"""A throwaway certificate authority, and one server certificate signed by it."""

import functools
import ssl
import subprocess
from pathlib import Path

LOOPBACK_NAMES = "IP:127.0.0.1,DNS:localhost"


class Authority:
    """Writes ca.pem, cert.pem and key.pem into `directory`, with the openssl command.

    For a bad certificate, give a server a second Authority, or one with other `names`.
    """

    def __init__(self, directory: Path, names: str = LOOPBACK_NAMES) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.ca = directory / "ca.pem"
        self.certificate = directory / "cert.pem"
        self.key = directory / "key.pem"
        ca_key = directory / "ca-key.pem"
        _issue(self.ca, ca_key, "Throwaway test authority",
               "-addext", "basicConstraints=critical,CA:TRUE", "-addext", "keyUsage=keyCertSign")
        _issue(self.certificate, self.key, "Throwaway test server", "-CA", self.ca,
               "-CAkey", ca_key, "-addext", "basicConstraints=CA:FALSE",
               "-addext", f"subjectAltName={names}")

    @functools.cached_property
    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        context.set_alpn_protocols(["http/1.1"])
        return context

    @functools.cached_property
    def client_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.ca)


def _issue(certificate: Path, key: Path, name: str, *options: str | Path) -> None:
    done = subprocess.run(
        ["openssl", "req", "-x509", "-config", "/dev/null", "-newkey", "ec", "-pkeyopt",
         "ec_paramgen_curve:P-256", "-nodes", "-days", "30", "-subj", f"/CN={name}",
         "-keyout", key, "-out", certificate, *options], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"openssl could not make {certificate}: {done.stderr}")
