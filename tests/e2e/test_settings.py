"""Flags, the environment and the config file; usage, help and version.

The registry, arXiv and hints stay set in the environment throughout, since their defaults are live.
"""

import re

import pytest

import support
from support import OTHER_KEY, TEST_KEY, answers, assert_mentions, make_bundle, make_papers

COMMANDS = ("resolve fetch show verify import index export list search cite check cache keys "
            "doctor").split()
FLAGS = ("cache config offline registry mirror hints arxiv arxiv-delay trust-key cacert timeout "
         "retries rate jobs json verbose").split()


def configure(pith, text):
    return pith.write("home/.config/pith/config", text)


def cache_path(pith, *options, **env):
    return pith("cache", "path", *options, env=env, code=0).out.removesuffix("\n")


def test_flag_beats_environment_beats_config_beats_default(pith):
    here = pith.directory
    pith.use(cache=None)
    assert cache_path(pith) == f"{pith.home}/.cache/pith"
    assert cache_path(pith, XDG_CACHE_HOME="") == f"{pith.home}/.cache/pith"
    assert cache_path(pith, XDG_CACHE_HOME=f"{here}/xdg") == f"{here}/xdg/pith"
    configure(pith, f"cache = {here}/configured\n")
    assert cache_path(pith, XDG_CACHE_HOME=f"{here}/xdg") == f"{here}/configured"
    pith.use(cache=here / "environment")
    assert cache_path(pith) == f"{here}/environment"
    assert cache_path(pith, "--cache", here / "flag") == f"{here}/flag"


def test_which_config_file_is_read(pith):
    here = pith.directory
    pith.use(cache=None)
    for name in ("home/.config/pith/config", "xdg/pith/config", "environment", "flag"):
        pith.write(name, f"cache = {here}/{name.partition('/')[0]}.cache\n")
    env = {"XDG_CONFIG_HOME": f"{here}/xdg"}
    assert cache_path(pith) == f"{here}/home.cache"
    assert cache_path(pith, **env) == f"{here}/xdg.cache"
    env["PITH_CONFIG"] = "environment"
    assert cache_path(pith, **env) == f"{here}/environment.cache"
    assert cache_path(pith, "--config", "flag", **env) == f"{here}/flag.cache"


def test_config_as_editors_save_it(pith):
    configure(pith, f"\ufeff# mine\r\n\r\n  cache={pith.directory}/a b=c  \r\ntimeout\t=\t5")
    assert cache_path(pith.use(cache=None)) == f"{pith.directory}/a b=c"


@pytest.mark.parametrize("line, fact", [
    ("colour = red", "colour"), ("timeout = soon", "soon"), ("just words", "=")])
def test_bad_config_line_is_named(pith, line, fact):
    path = configure(pith, f"# mine\n{line}\n")
    assert_mentions(pith("list", code=2).err, f"{path}:2", fact)


def test_named_config_must_exist(pith):
    assert_mentions(pith("list", "--config", "absent.conf", code=2).err, "absent.conf")


def test_missing_cache_folders_are_made(pith, paper):
    pith.use(cache=None).load(make_bundle(paper))
    assert list((pith.home / ".cache/pith").iterdir())


def test_home_is_not_needed_with_a_named_cache(pith):
    assert cache_path(pith, HOME=None) == str(pith.cache)


def test_flags_work_before_and_after_the_command(pith, paper):
    pith.load(make_bundle(paper))
    pith.use(cache=pith.directory / "other")
    for arguments in (["--cache", pith.cache, "--json", "-j", 2, "resolve", paper.id],
                      ["resolve", f"--cache={pith.cache}", "-j2", "--json", "--", paper.id],
                      ["resolve", paper.id, "--json", "--cache", pith.cache]):
        assert pith(*arguments, code=0).row["pith_number"] == paper.full_number


def test_registry_and_arxiv_follow_precedence(pith, registry, arxiv, new_registry, paper):
    configured, flagged = new_registry(), new_registry()
    configure(pith, f"registry = {configured.url}\narxiv = {configured.url}\nhints = any\n")
    pith("resolve", "--registry", flagged.url, "--arxiv", "off", paper.id, code=1)
    assert flagged.log and not registry.log and not arxiv.log
    pith("resolve", paper.id, code=1)
    assert registry.log and arxiv.log and not configured.log
    row = pith.row("resolve", "--registry", "off", paper.number, code=1)
    assert row["status"] == "not_cached"


def test_mirrors_keep_their_order_and_a_higher_setting_replaces_them(pith, new_registry, paper):
    servers = [new_registry() for _ in range(6)]
    urls = [server.url for server in servers]

    def asked(*options):
        pith("resolve", *options, paper.number, code=1)
        first = sorted((server.log[0].time, server.url) for server in servers if server.log)
        for server in servers:
            server.forget()
        return [url for _, url in first]

    configure(pith, f"mirror = {urls[0]}\nmirror = {urls[1]}\n")
    assert asked() == urls[:2]
    pith.use(mirrors=urls[2:4])
    assert asked() == urls[2:4]
    assert asked("--mirror", urls[4], "--mirror", urls[5]) == urls[4:]


def test_keys_are_trusted_from_each_place(pith):
    keys = [TEST_KEY, OTHER_KEY]
    paths = [pith.write(key.id, make_bundle(paper, key=key))
             for key, paper in zip(keys, make_papers(2))]
    pith.use(trust_keys=None)("verify", *paths, code=4)
    pith("verify", *(f"--trust-key={key.base64}" for key in keys), *paths, code=0)
    pith("verify", *paths, env={"PITH_TRUST_KEYS": "  ".join(key.base64 for key in keys)}, code=0)
    configure(pith, "".join(f"trust-key = {key.base64}\n" for key in keys))
    pith("verify", *paths, code=0)


def test_offline_from_each_place(pith, registry, paper):
    registry.add(paper)
    pith("resolve", paper.id, env={"PITH_OFFLINE": "1"}, code=1)
    pith("resolve", paper.id, "--offline", env={"PITH_OFFLINE": "0"}, code=1)
    configure(pith, "offline = 1\n")
    pith("resolve", paper.id, code=1)
    assert registry.connections == 0
    pith("resolve", paper.id, env={"PITH_OFFLINE": "0"}, code=0)


@pytest.mark.parametrize("rank", range(3))
def test_certificate_variables_in_order(pith, registry, authority, untrusted_authority, paper,
                                        rank):
    names = ["PITH_CACERT", "CURL_CA_BUNDLE", "SSL_CERT_FILE"][rank:]
    env = dict.fromkeys(names, str(untrusted_authority.ca)) | {names[0]: str(authority.ca)}
    registry.add(paper)
    pith.use(cacert=None, retries=0)
    pith("resolve", "--cacert", untrusted_authority.ca, paper.number, env=env, code=5)
    pith("resolve", paper.number, env=env, code=0)


def test_system_roots_do_not_trust_the_test_authority(pith, registry, paper):
    registry.add(paper)
    row = pith.use(cacert=None, retries=0).row("resolve", paper.number, code=5)
    assert_mentions(row["error"], "certificate", "--cacert")


def test_missing_cacert_is_named(pith, registry, paper):
    result = pith("resolve", "--cacert", "absent.pem", "--retries", 0, paper.number)
    assert result.code in (2, 5)
    assert_mentions(result.err, "absent.pem")


def test_timeout_and_retries_come_from_the_environment(pith, registry, paper):
    registry.add(paper)
    registry.always("*", answers.silence())
    row = pith.use(timeout=0.3, retries=0).row("resolve", paper.number, code=5, timeout=20)
    assert_mentions(row["error"], "time")
    assert len(set(registry.paths)) == len(registry.paths)


@pytest.mark.parametrize("flag, variable, value", [
    ("timeout", "TIMEOUT", "soon"), ("timeout", "TIMEOUT", "-1"), ("timeout", "TIMEOUT", "nan"),
    ("retries", "RETRIES", "1.5"), ("rate", "RATE", "10x"), ("jobs", "JOBS", "0"),
    ("jobs", "JOBS", "99999999999999999999"), ("arxiv-delay", "ARXIV_DELAY", "-3"),
    ("hints", "HINTS", "some"), ("trust-key", "TRUST_KEYS", "c2hvcnQ="),
    ("mirror", "MIRRORS", support.NOWHERE.replace("https", "http")),
    ("registry", "REGISTRY", support.NOWHERE.replace("https", "http")),
    ("arxiv", "ARXIV", support.NOWHERE.replace("https", "ftp"))])
def test_bad_value_is_named_with_where_it_came_from(pith, flag, variable, value):
    assert_mentions(pith("list", f"--{flag}={value}", code=2).err, f"--{flag}", value)
    assert_mentions(pith("list", env={f"PITH_{variable}": value}, code=2).err,
                    f"PITH_{variable}", value)


@pytest.mark.parametrize("arguments, fact", [
    ([], "resolve"), (["frobnicate"], "frobnicate"), (["resolve"], "alias"), (["verify"], "file"),
    (["import"], "path"), (["index"], "--harvest"), (["cache"], "stats"),
    (["cache", "polish"], "polish"), (["cache", "remove"], "alias"), (["keys", "extra"], "keys"),
    (["list", "--wrong"], "--wrong"), (["list", "--cache"], "--cache"),
    (["list", "--harvest"], "--harvest"), (["resolve", "--max-age", "7y", "1501.00001"], "7y"),
    (["index", "--harvest", "--from", "yesterday"], "yesterday")])
def test_bad_usage(pith, arguments, fact):
    result = pith(*arguments, code=2)
    assert_mentions(result.err, fact)
    assert not result.out


def test_help_names_every_command_and_setting(pith):
    assert_mentions(pith("--help", code=0).out, *COMMANDS, *(f"--{flag}" for flag in FLAGS),
                    "example")


def test_every_command_has_help_with_an_example(pith):
    configure(pith, "a broken file does not stand in the way\n")
    for command in COMMANDS:
        assert_mentions(pith(command, "--help", code=0).out, f"pith {command}", "example")


def test_version(pith):
    assert re.fullmatch(r"pith \d+\.\d+\S*", pith("--version", code=0).lines[0])
