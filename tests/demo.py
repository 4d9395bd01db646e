"""A short tour of pith that needs no internet and leaves nothing behind.

    python3 tests/demo.py PATH-TO-PITH
"""

import argparse
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from support import TEST_KEY, Authority, Pith, Registry, make_paper

RECORD = Path(__file__).resolve().parent / "data" / "2502.04063.record.json"


def say(text: str) -> None:
    print(f"\n# {text}", flush=True)


def run(pith: Pith, *arguments: str) -> None:
    """Echoes a command and runs it on our own output; a failure ends the tour."""
    print(f"$ pith {shlex.join(arguments)}", flush=True)
    terminal = {name: os.environ.get(name) for name in ("TERM", "NO_COLOR")}
    code = pith(*arguments, stdout=None, stderr=None, env=terminal).code
    if code != 0:
        sys.exit(f"demo: that command failed with exit code {code}")


def show_real_record(pith: Pith) -> None:
    shutil.copy(RECORD, pith.directory)
    say("A real record, signed by pith.science, is checked against the key pinned in pith.")
    run(pith, "import", RECORD.name)
    say("It now answers from the cache.")
    run(pith, "resolve", "--offline", "2502.04063")


def show_fetch(pith: Pith, authority: Authority) -> None:
    paper = make_paper(3_000_123)
    with Registry(authority) as registry:
        registry.add(paper)
        say("A registry on loopback serves a made-up paper, signed with a test key.")
        print(f"$ export PITH_CACERT={authority.ca}\n$ export PITH_TRUST_KEYS={TEST_KEY.base64}")
        pith.use(cacert=authority.ca, trust_keys=TEST_KEY.base64)
        run(pith, "resolve", "--registry", registry.url, paper.id)
        say(f"The registry was asked for {', '.join(registry.paths)}")
    say("The registry has stopped.  The paper is still here, by its short number too.")
    run(pith, "resolve", "--offline", f"pith:{paper.number[:8]}")


def main() -> None:
    parser = argparse.ArgumentParser(description="A short tour of pith, with no internet.")
    parser.add_argument("pith", type=Path, help="the pith binary")
    binary = parser.parse_args().pith
    if not binary.is_file():
        parser.error(f"{binary}: no such file; build pith first")
    with tempfile.TemporaryDirectory(prefix="pith-demo-") as name:
        authority = Authority(Path(name) / "tls")
        pith = Pith(binary, Path(name), authority.ca).use(cacert=None, trust_keys=None)
        print(f"# The cache is {pith.cache}, and is removed at the end.")
        show_real_record(pith)
        show_fetch(pith, authority)


if __name__ == "__main__":
    main()
