"""Canonical JSON against Python's: a bundle of random values verifies only if they agree."""

import json
import math
import random
import struct

import pytest

from support import assert_mentions, damage, encode, make_bundle, make_paper

FIELD = "events.1.payload.random"
CHARACTERS = [(0, 0x1f), (0x20, 0x7e), (0x20, 0x7e), (0x7f, 0xa0), (0xa1, 0x7ff), (0x800, 0xd7ff),
              (0x2028, 0x2029), (0xe000, 0xffff), (0x10000, 0x10ffff)]
EDGES = [
    0.0, -0.0, 0.1, 1.0, 1e-4, 1e-5, 1e-7, 1e15, 1e16, 9999999999999998.0, 1e22, 1e23, 5e-324,
    2.2250738585072014e-308, 1.7976931348623157e308, 0.1 + 0.2, 2 ** 63 - 1, -2 ** 63, 2 ** 53 + 1,
    [2.0 ** power for power in range(-1074, 1024)], "".join(map(chr, range(0x100))),
    # In UTF-16 the last two would change places.
    dict.fromkeys(["", "a", "B", "a\1", "aa", "\x7f", "\u00e9", "\uffff", "\U00010000"]),
]


def random_text(rng):
    return "".join(chr(rng.randint(*rng.choice(CHARACTERS))) for _ in range(rng.randrange(9)))


def random_float(rng):
    bits = struct.unpack("<d", rng.randbytes(8))[0]
    return rng.choice([bits if math.isfinite(bits) else 0.0, round(rng.uniform(-99, 99), 3),
                       float(f"{rng.randint(1, 999)}e{rng.randint(-25, 25)}")])


def random_value(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 5)
    if kind == 6:
        return {random_text(rng).replace("\0", ""): random_value(rng, depth + 1)
                for _ in range(rng.randrange(7))}
    if kind == 5:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(7))]
    return [random_float(rng), random_float(rng), random_text(rng),
            rng.getrandbits(rng.randint(1, 63)) * rng.choice((1, -1)),
            rng.choice((None, True, False))][kind]


def assert_reproduced(pith, values, hashed_escaped, sent_escaped):
    paths = [pith.write(f"{at}.json", encode(
        make_bundle(make_paper(), fields={FIELD: value}, escaped=hashed_escaped), sent_escaped))
        for at, value in enumerate(values)]
    rows = pith.rows("verify", *paths)
    assert [(value, row["error"]) for value, row in zip(values, rows, strict=True)
            if row["status"] != "ok"] == []
    assert pith("verify", *paths).out.count("state reproduced") == len(values)


@pytest.mark.parametrize("hashed_escaped", [False, True])
@pytest.mark.parametrize("sent_escaped", [False, True])
def test_random_values(pith, hashed_escaped, sent_escaped):
    rng = random.Random(2 * hashed_escaped + sent_escaped)
    values = [[random_value(rng) for _ in range(40)] for _ in range(40)]
    assert_reproduced(pith, values, hashed_escaped, sent_escaped)


@pytest.mark.parametrize("hashed_escaped", [False, True])
def test_edge_values(pith, hashed_escaped):
    assert_reproduced(pith, EDGES, hashed_escaped, False)


def test_spelling_on_the_wire_does_not_matter(pith, paper):
    spelt = r'[1.50, 1E2, 0.0000001, -0, -0e0, "\/\u0041\u001F\uD835\uDD3D"]'
    value = json.loads(spelt)
    data = encode(make_bundle(paper, fields={FIELD: value})).replace(encode(value), spelt.encode())
    assert spelt.encode() in data
    assert pith.row("verify", pith.write("spelt.json", data))["status"] == "ok"


@pytest.mark.parametrize("signed, sent", [
    (1, 1.0), (0.0, -0.0), (0.1, math.nextafter(0.1, 1)), (2 ** 53, 2 ** 53 + 1), ("a\0b", "a\0c"),
    ("\u00e9", "e\u0301"), ("\u00e9", "\\u00e9")])
def test_values_that_are_nearly_the_same_hash_apart(pith, paper, signed, sent):
    bundle = damage(make_bundle(paper, fields={FIELD: signed}, escaped=True), FIELD, sent)
    assert_mentions(pith.row("verify", pith.write("near.json", bundle), code=4)["error"], "altered")
