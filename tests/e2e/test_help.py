"""--help, --version, and what a mistyped command line is told."""

import re
from pathlib import Path

import pytest

from support import assert_mentions

SOURCE = Path(__file__).resolve().parents[2]
COMMANDS = """resolve fetch show cite check search list verify import pack export sync index cache
keys doctor""".split()
CACHE_ACTIONS = ["path", "stats", "check", "rebuild", "remove"]
STATUSES = """ok not_found not_cached invalid ambiguous rejected network_error
storage_error""".split()


def help_section(text, heading):
    """The lines below a heading of the help."""
    found = re.search(rf"^{heading}\b.*:\n((?:  .*\n)+)", text, re.M)
    return [line.strip() for line in found[1].splitlines()] if found else []


def help_flags(text):
    """Each flag that the help lists, short or long, with whether it takes a value."""
    columns = [line.split("  ")[0] for line in help_section(text, "Options")]
    return {flag: not column.split()[-1].startswith("-")
            for column in columns for flag in re.findall(r"(?<!\S)--?[\w-]+", column)}


def field_names(pith):
    """The fields of a row, as a wrong --field lists them."""
    error = pith("resolve", "--field", "?", "1501.00001", code=2).err
    return re.search(r"the fields are ([\w, ]+)", error)[1].split(", ")


def refusal(pith, *arguments):
    """The message for bad usage, which prints no result and makes no cache."""
    result = pith(*arguments, code=2)
    assert result.out == "" and result.err.startswith("pith: "), result
    assert not pith.cache.exists()
    return result.err


def test_help_lists_the_commands_and_settings(pith):
    result = pith("--help", code=0)
    assert result.err == "" and result.out.startswith("usage: pith COMMAND")
    assert [line.split()[0] for line in help_section(result.out, "Commands")] == COMMANDS
    assert set(help_flags(result.out)) >= set(
        """--json --cache --config --offline --registry --mirror --hints --arxiv --arxiv-delay
        --arxiv-search --openalex --semantic-scholar
        --trust-key --cacert --timeout --retries --rate --jobs -j --verbose""".split())
    assert "pith resolve 2502.04063" in help_section(result.out, "Examples")
    assert max(map(len, result.lines)) <= 80
    assert pith("-h", code=0).out == pith("help", code=0).out == result.out


@pytest.mark.parametrize("command", COMMANDS)
def test_help_of_a_command(pith, command):
    result = pith(command, "--help", code=0)
    assert result.err == "" and result.out.startswith(f"usage: pith {command} ")
    examples = help_section(result.out, "Examples")
    assert examples and all(line.split()[:2] == ["pith", command] for line in examples)
    assert [line for line in result.lines if len(line) > 80 or line != line.rstrip()] == []
    assert pith("-h", command, code=0).out == pith("help", command, code=0).out == result.out
    assert not pith.cache.exists()


@pytest.mark.parametrize("command, flags", [
    ("resolve", "--field --refresh --max-age"), ("fetch", "--refresh --max-age --failed --column"),
    ("show", "--bundle --state"), ("cite", "--format"), ("index", "--harvest --set --from --clear"),
    ("check", "--strict --problems --fix --encoding"), ("search", "--limit --substring"),
    ("export", "--packs"), ("sync", "--index"),
])
def test_help_gives_a_command_its_own_flags(pith, command, flags):
    assert set(help_flags(pith(command, "--help").out)) >= set(flags.split())
    assert not set(help_flags(pith("--help").out)) & set(flags.split())


def test_version(pith):
    version = re.search(r"AC_INIT\(\[pith\], *\[(.*?)\]", (SOURCE / "configure.ac").read_text())[1]
    for arguments in (["--version"], ["-V"], ["resolve", "--version"]):
        result = pith(*arguments, code=0)
        assert (result.out, result.err) == (f"pith {version}\n", "")


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_broken_settings_do_not_hide_the_help(pith, flag):
    pith.use(config=pith.write("config", "no sense\n"), jobs="many")
    assert "pith" in pith(flag, code=0).out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_help_that_cannot_be_written(pith):
    with open("/dev/full", "wb") as full:
        assert_mentions(pith("--help", stdout=full, code=6).err, "no space")


def test_no_command(pith):
    assert_mentions(refusal(pith), "usage", "pith --help")


@pytest.mark.parametrize("typed, meant", [
    ("reslove", "resolve"), ("resolv", "resolve"), ("Resolve", "resolve"), ("res", "resolve"),
    ("fecth", "fetch"), ("shwo", "show"), ("site", "cite"), ("chekc", "check"),
    ("serach", "search"), ("lists", "list"), ("verfiy", "verify"), ("improt", "import"),
    ("exprot", "export"), ("indx", "index"), ("cahce", "cache"), ("key", "keys"),
    ("docter", "doctor"),
])
def test_mistyped_command(pith, typed, meant):
    error = refusal(pith, typed, "1501.00001")
    assert typed in error and re.search(rf"did you mean '?(pith )?{meant}\b", error), error


@pytest.mark.parametrize("typed", ["frobnicate", "", "x" * 5000, b"\xff\xfe"],
                         ids=["unlike", "empty", "long", "not-utf8"])
def test_unknown_command_gets_no_wild_guess(pith, typed):
    error = refusal(pith, typed)
    assert "unknown command" in error and "did you mean" not in error and "--help" in error


def test_alias_in_place_of_a_command(pith):
    assert_mentions(refusal(pith, "2502.04063"), "pith resolve")


def test_help_of_a_mistyped_command(pith):
    assert_mentions(refusal(pith, "help", "fecth"), "did you mean", "fetch")


@pytest.mark.parametrize("arguments, facts", [
    ("list --ofline", ["--ofline", "did you mean --offline"]),
    ("--jsno list", ["--jsno", "did you mean --json"]),
    ("list --mirrors=x", ["--mirrors", "did you mean --mirror"]),
    ("cite --fromat ris 1501.00001", ["--fromat", "did you mean --format"]),
    ("list --frobnicate", ["--frobnicate", "--help"]),
    ("list -x", ["-x", "--help"]),
    ("list --cache", ["--cache", "needs a value", "DIR"]),
    ("list -j", ["--jobs", "needs a value"]),
    ("list --format ris", ["list", "--format", "pith list --help"]),
    ("--refresh list", ["list", "--refresh"]),
    ("cite --format bib 1501.00001", ["'bib'", "bibtex", "csl-json", "ris", "latex"]),
    ("resolve --field titel 1501.00001", ["titel", "did you mean title"]),
    ("cache stast", ["stast", "pith cache stats"]),
    ("cache purge", ["purge", *CACHE_ACTIONS]),
    ("cache remove", ["missing", "pith cache"]),
    ("cache path x", ["too many", "pith cache"]),
    ("doctor 1501.00001 1501.00002", ["too many", "pith doctor"]),
    ("keys x", ["too many", "pith keys"]),
])
def test_bad_usage(pith, arguments, facts):
    assert_mentions(refusal(pith, *arguments.split()), *facts)


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"list", "keys", "doctor", "sync"}))
def test_missing_argument(pith, command):
    assert_mentions(refusal(pith, command), f"pith {command}")


@pytest.mark.parametrize("word", ["\x1b[2Jx", "--\x1b[2Jx", "-\x1b[2Jx"])
def test_control_characters_are_not_echoed(pith, word):
    error = refusal(pith, word)
    assert "\x1b" not in error and "[2Jx" in error


def test_two_dashes_end_the_flags(pith):
    row = pith.row("resolve", "--", "--help", code=2)
    assert (row["input"], row["status"]) == ("--help", "invalid")
