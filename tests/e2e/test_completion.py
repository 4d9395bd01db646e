"""Completion, in the real shells: what each offers is compared with --help."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest

from test_help import CACHE_ACTIONS, COMMANDS, SOURCE, field_names, help_flags

SCRIPTS = SOURCE / "src" / "completion"
FILES = {"refs.bib", "two words.txt", "folder"}

# Control-T inserts every completion, and Control-B prints the line between marks and empties it.
SET_UP = {
    "bash": r"""
        PS1=
        source "$SCRIPTS/pith.bash"
        report() { printf '<%s>%s<%s>' line "$READLINE_LINE" end; READLINE_LINE=; }
        bind '"\C-t": insert-completions'
        bind -x '"\C-b": report'
    """,
    "zsh": r"""
        PS1=
        fpath=("$SCRIPTS" $fpath)
        autoload -U compinit
        compinit -u -D
        zle -C every complete-word _generic
        zstyle ':completion:every:*' completer _all_matches _complete
        zstyle ':completion:every:*' insert true
        report() { printf '<%s>%s<%s>' line "$BUFFER" end; BUFFER=; }
        zle -N report
        bindkey -e '^T' every '^B' report
    """,
}


def bare(word):
    """Without the flag before a value, or the mark that a shell adds after a word."""
    return re.sub(r"^--[\w-]+=(?=.)|[/=,]$", "", word)


class Terminal:
    """Bash or zsh, typed at."""

    def __init__(self, argv, **options):
        self._screen, device = pty.openpty()
        self._process = subprocess.Popen(argv, stdin=device, stdout=device, stderr=device,
                                         start_new_session=True, **options)
        os.close(device)
        self._type("source ~/set-up; printf '<%s>' line end\n")

    def _type(self, keys):
        os.write(self._screen, keys.encode())
        shown = b""
        while not (found := re.search(rb"<line>(.*)<end>", shown, re.S)):
            assert select.select([self._screen], [], [], 30)[0], shown
            shown += os.read(self._screen, 65536)
        assert not re.search(rb"bash: |_\w+:(\w+:)?\d+: ", shown), shown
        return found[1].decode()

    def tab(self, line):
        """The line after one press of Tab."""
        return self._type(f"{line}\t\x02")

    def offers(self, line):
        """What the last word of the line may become."""
        after = self._type(f"{line}\x14\x02")
        inserted = "" if after == line else after[line.rindex(" "):]
        return {bare(word.replace("\\", "")) for word in re.findall(r"(?:\\.|\S)+", inserted)}

    def close(self):
        self._process.kill()
        self._process.wait()
        os.close(self._screen)


class Fish:
    """Fish, which can be asked."""

    def __init__(self, argv, **options):
        self._argv, self._options = argv, options

    def offers(self, line):
        script = "source $SCRIPTS/pith.fish; complete -C $argv[1]"
        done = subprocess.run([*self._argv, "-c", script, line], capture_output=True, text=True,
                              timeout=30, **self._options)
        assert done.stderr == ""
        return {bare(offer.split("\t")[0]) for offer in done.stdout.splitlines()}

    def close(self):
        pass


SHELLS = {"bash": (Terminal, "--norc"), "zsh": (Terminal, "-f"), "fish": (Fish, "--no-config")}


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, tmp_path_factory, binary):
    """A shell with no start-up files, in a folder that holds FILES."""
    name = request.param
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")
    home = tmp_path_factory.mktemp(name)
    (home / "set-up").write_text(SET_UP.get(name, ""))
    (home / "work" / "folder").mkdir(parents=True)
    for file in FILES - {"folder"}:
        (home / "work" / file).touch()
    (home / "bin").mkdir()
    (home / "bin" / "pith").symlink_to(binary)
    kind, flag = SHELLS[name]
    started = kind([name, flag], cwd=home / "work", env={
        "PATH": f"{home / 'bin'}:{os.environ['PATH']}", "HOME": str(home), "TERM": "dumb",
        "LC_ALL": "C.UTF-8", "SCRIPTS": str(SCRIPTS), "INPUTRC": os.devnull})
    yield started
    started.close()


def long_flags(pith, *command):
    return {flag for flag in help_flags(pith(*command, "--help").out) if flag.startswith("--")}


def test_commands(shell):
    for line in ("pith ", "pith help ", "pith --json ", "pith --cache=check -j 4 ",
                 "pith --cache index -q ", "pith --mirror https://127.0.0.1:1/a=b "):
        assert shell.offers(line) == set(COMMANDS), line
    assert shell.offers("pith ch") == {"check"}


def test_cache_actions(shell):
    for line in ("pith cache ", "pith --offline cache --cache folder "):
        assert shell.offers(line) == set(CACHE_ACTIONS), line


def test_flags_are_those_of_the_help(shell, pith):
    everywhere = long_flags(pith)
    assert shell.offers("pith --") == everywhere
    for command in COMMANDS:
        assert shell.offers(f"pith {command} --") == everywhere | long_flags(pith, command), command


def test_flags_after_arguments(shell):
    assert shell.offers("pith --json cite arXiv:1501.00001 refs.bib --forma") == {"--format"}
    assert shell.offers("pith search cite --forma") == set()


def test_value_of_a_flag_is_no_command_or_argument(shell, pith):
    for flag, takes_value in help_flags(pith("--help").out).items():
        line = f"pith {flag} {'show ' * takes_value}cache "
        assert shell.offers(line) == set(CACHE_ACTIONS), line
    for command, argument in (("index", "refs.bib"), ("export", "folder")):
        for flag, takes_value in help_flags(pith(command, "--help").out).items():
            line = f"pith {command} {flag} {'x ' * takes_value}"
            assert argument in shell.offers(line), line


def test_values(shell):
    for before in (" ", "="):
        assert shell.offers(f"pith cite --format{before}") == {
            "bibtex", "biblatex", "csl-json", "ris", "latex"}
        assert shell.offers(f"pith cite --format{before}cs") == {"csl-json"}
        assert shell.offers(f"pith --hints{before}") == {"public", "any", "off"}
        assert shell.offers(f"pith list --registry{before}") == {"off"}
        assert shell.offers(f"pith fetch --max-age{before}") == set()


def test_fields(shell, pith):
    assert shell.offers("pith resolve --field ") == set(field_names(pith))
    for before in (" ", "="):
        assert shell.offers(f"pith resolve --field{before}status,doi,titl") == {"status,doi,title"}


def test_kinds_to_ignore(shell):
    assert shell.offers("pith check --ignore year,title_m") == {"year,title_mismatch"}


def test_files_and_folders(shell):
    for words in ("fetch", "cite", "check", "verify", "import", "index", "pack",
                  "check refs.bib", "fetch --failed", "--config", "list --cacert"):
        assert shell.offers(f"pith {words} ") == FILES, words
    for words in ("export", "--cache", "check --cache"):
        assert shell.offers(f"pith {words} ") == {"folder"}, words
    for words in ("resolve", "show", "search", "list", "doctor", "cache check", "export folder",
                  "fetch --column"):
        assert not shell.offers(f"pith {words} ") & (FILES | set(COMMANDS)), words


@pytest.mark.parametrize("shell", SET_UP, indirect=True)
def test_tab_leaves_a_line_that_can_be_run(shell):
    assert shell.tab("pith check tw") == r"pith check two\ words.txt "
    assert shell.tab("pith cite --format=r") == "pith cite --format=ris "
    assert shell.tab("pith --config=ref") == "pith --config=refs.bib "


@pytest.mark.skipif(shutil.which("shellcheck") is None, reason="shellcheck is not installed")
def test_shellcheck():
    done = subprocess.run(["shellcheck", SCRIPTS / "pith.bash"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
