"""Signing keys for tests.  Each follows from its name, so none is a secret."""

import base64
import hashlib

import nacl.signing

from . import protocol
from .protocol import Json


class Key:
    def __init__(self, name: str) -> None:
        self._secret = nacl.signing.SigningKey(hashlib.sha256(name.encode()).digest())
        self.id = name
        self.public = bytes(self._secret.verify_key)
        self.base64 = base64.b64encode(self.public).decode()
        self.fingerprint = protocol.fingerprint(self.public)

    def sign(self, digest: bytes) -> str:
        return base64.b64encode(self._secret.sign(digest).signature).decode()

    def signature(self, digest: bytes, message: str, signed_at: str) -> Json:
        """The signature block of an event or a bundle."""
        return {
            "signature_status": "signed_v1",
            "algorithm": "ed25519",
            "key_id": self.id,
            "public_key_fingerprint": self.fingerprint,
            "signature_b64": self.sign(digest),
            "signed_message": message,
            "signed_at": signed_at,
        }

    def listing(self, base_url: str) -> Json:
        """This key as an entry of a bundle's public_keys."""
        return {
            "key_id": self.id,
            "algorithm": "ed25519",
            "format": "raw",
            "public_key_b64": self.base64,
            "public_key_hex": self.public.hex(),
            "fingerprint_sha256_b32_first128bits":
                protocol.number_of(hashlib.sha256(self.public).digest()),
            "fingerprint_sha256_hex": self.fingerprint,
            "rotates_at": None,
            "url": f"{base_url}/pith-signing-key.json",
            "notes": "A throwaway key for made-up papers. Anybody can derive its secret half from "
                     "its name, so whatever it has signed is good for exercising a client and "
                     "worthless for anything else.",
        }


TEST_KEY = Key("test-v1-2026-01")       # The runner trusts this one,
OTHER_KEY = Key("stranger-2026-01")     # and not this one.
