"""Up to each limit a genuine input is accepted; past it, the refusal names the limit."""

import pytest

from support import answers, assert_mentions, encode, make_bundle, make_event, make_paper

PAPER = make_paper()
MIB = 1 << 20


def count_values(value):
    children = value.values() if isinstance(value, dict) else value
    return 1 + (sum(map(count_values, children)) if isinstance(value, (dict, list)) else 0)


def of_size(size):
    padding = size - len(encode(make_bundle(PAPER, fields={"padding": ""})))
    return encode(make_bundle(PAPER, fields={"padding": "x" * padding}))


def of_values(count):
    padding = count - count_values(make_bundle(PAPER, fields={"padding": []}))
    return encode(make_bundle(PAPER, fields={"padding": [0] * padding}))


def of_depth(depth):
    nested = []
    for _ in range(depth - 2):
        nested = [nested]
    return encode(make_bundle(PAPER, fields={"padding": nested}))


def of_events(count):
    events = [make_event(PAPER, "note", {"n": at}) for at in range(count - 2)]
    return encode(make_bundle(PAPER, events=events))


@pytest.mark.parametrize("make, limit, facts", [
    (of_size, 8 * MIB, ["8 MiB"]), (of_values, 250000, ["values", "250000"]),
    (of_depth, 64, ["deep", "64"]), (of_events, 2000, ["events", "2000"])])
def test_document_limits_are_exact(pith, registry, make, limit, facts):
    past, within = make(limit + 1), make(limit)
    registry.put("bundle", PAPER, past)
    path = pith.write("past.json", past)
    for command in (["verify", path], ["import", path], ["resolve", PAPER.number]):
        assert_mentions(pith.row(*command, code=4)["error"], "limit", *facts)
    registry.put("bundle", PAPER, within)
    pith("resolve", PAPER.number, code=0)
    assert pith("show", "--bundle", PAPER.id, code=0).stdout == within
    pith("import", pith.write("within.json", within), code=0)


def test_brackets_and_commas_in_text_count_for_nothing(pith):
    pith.load(make_bundle(PAPER, fields={"padding": '\\"[{,' * 260000}))
    assert pith.cached() == [PAPER.full_number]


@pytest.mark.parametrize("value, facts", [(2 ** 63, ["64 bits"]), ({"a\0": 1}, ["NUL", "key"])])
def test_limits_of_the_json_parser_are_named(pith, value, facts):
    path = pith.write("odd.json", make_bundle(PAPER, fields={"padding": value}))
    assert_mentions(pith.row("verify", path, code=4)["error"], *facts)


@pytest.mark.parametrize("command", ["verify", "import"])
def test_huge_file_is_refused_in_bounded_memory(pith, command):
    path = pith.write("huge.json", '{"canonical_record":"')
    with path.open("ab") as file:
        file.truncate(200 * MIB)
    result = pith.json(command, path, code=4, watch_heap=True)
    assert_mentions(result.row["error"], "8 MiB")
    assert pith.sanitized or result.peak_heap < 100 * MIB


def test_overlong_line_of_json_lines_costs_only_itself(pith):
    other = make_paper(1)
    lines = [encode(make_bundle(other)), of_size(9 * MIB), encode(make_bundle(PAPER))]
    result = pith.json("import", "-", stdin=b"\n".join(lines), code=4)
    assert result.statuses == ["ok", "rejected", "ok"]


def test_size_limit_counts_decoded_bytes(pith, registry):
    registry.script("*", answers.gzip_bomb(9))
    assert_mentions(pith.row("resolve", PAPER.number, code=4)["error"], "8 MiB")


def test_alias_limit_is_exact_and_costs_only_its_line(pith):
    longest = "doi:10.5555/".ljust(4096, "x")
    pith.load(make_bundle(PAPER, aliases=[("doi", longest.removeprefix("doi:"))]))
    assert pith.json("resolve", longest, longest + "x", code=2).statuses == ["ok", "invalid"]
    result = pith.json("resolve", "-", code=2,
                       stdin=f"{longest}x\n{longest * 1000}\n{longest}\n")
    assert result.statuses == ["invalid", "invalid", "ok"]
    for row in result.rows[:2]:
        assert_mentions(row["error"], "limit")
        assert "4 KiB" in row["error"] or "4096" in row["error"]
