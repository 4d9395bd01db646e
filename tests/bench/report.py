"""The table of results, printed a line at a time as they come."""

_COLUMNS = "{:<31} {:>12}  {:<11} {:>12}  {:>6}  {:<14} {}"
LEVEL = 1.5     # The growth, for ten times the input, that still counts as level.


def rate(count: int, seconds: float) -> str:
    return f"{count / seconds:,.0f}/s"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.2f} {unit}"
    return f"{seconds * 1e6:.1f} us"


def megabytes(count: float) -> str:
    return f"{count / 1e6:.1f} MB"


class Report:
    def __init__(self) -> None:
        self.verdicts: list[bool] = []
        print(_COLUMNS.format("work", "pith", "against", "", "ratio", "target", "").rstrip())

    def line(self, work: str, ours: str, against: str = "", theirs: str = "", *,
             ratio: float | None = None, target: str = "", met: bool | None = None) -> None:
        """A result; it has a verdict only if `met` is given."""
        verdict = ""
        if met is not None:
            self.verdicts.append(met)
            verdict = "met" if met else "MISSED"
        print(_COLUMNS.format(work, ours, against, theirs, "" if ratio is None else f"{ratio:.2f}",
                              target, verdict).rstrip(), flush=True)

    def speed(self, work: str, count: int, ours: float, against: str, theirs: float,
              least: float) -> None:
        """Two times for `count` items; the ratio of the rates should reach `least`."""
        self.line(work, rate(count, ours), against, rate(count, theirs), ratio=theirs / ours,
                  target=f"at least {least}", met=theirs / ours >= least)

    def growth(self, work: str, ours: str, against: str, theirs: str, ratio: float,
               judged: bool) -> None:
        """A cost beside the same for a tenth of the input, where it should be level."""
        self.line(work, ours, against, theirs, ratio=ratio,
                  target=f"at most {LEVEL}" if judged else "",
                  met=ratio <= LEVEL if judged else None)

    def finish(self) -> None:
        print(f"\n{sum(self.verdicts)} of {len(self.verdicts)} targets met")
