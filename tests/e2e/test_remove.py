"""pith cache remove, for many aliases."""

import harm
from harm import cached, ids, lines, numbers, papers


def test_rows_keep_their_order_across_commits(pith):
    stored = harm.store(pith, papers(30))
    absent = [f"2001.{n:05}" for n in range(1, 1100)]
    asked = [*ids(stored[:10]), *absent, "nonsense!", *ids(stored[10:20])]
    result = pith.json("cache", "remove", "-", stored[20].full_number, stdin=lines(asked), code=2)
    assert [row["input"] for row in result.rows] == [*asked, stored[20].full_number]
    assert result.statuses == ["ok"] * 10 + ["not_cached"] * len(absent) + ["invalid"] + ["ok"] * 11
    assert cached(pith) == set(numbers(stored[21:]))
    pith("cache", "check", code=0)


def test_record_is_removed_once_however_often_it_is_named(pith, paper):
    both = harm.store(pith, [paper, paper.but(version=2)])
    result = pith.json("cache", "remove", paper.versioned_id, paper.id, paper.full_number, code=1)
    assert result.statuses == ["ok", "ok", "not_cached"]
    assert [line for line in result.err.splitlines() if "removed pith:" in line] == [
        f"pith: removed {number}" for number in numbers(both)]
    assert cached(pith) == set()


def test_row_comes_once_the_record_has_gone_and_not_at_the_end_of_input(pith):
    first, second = harm.store(pith, papers(2))
    process = pith.start("cache", "remove", "--json", "-")
    assert process.ask(first.id)["status"] == "ok"
    assert cached(pith) == {second.full_number}
    assert process.finish().code == 0
