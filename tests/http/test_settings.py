"""Flags, variables and the TOML file."""

import os
import re
import subprocess

import pytest
from harness import BINARY, ROOT
from wire import NO_DEVICE, metrics


def refusal(*flags, env=None):
    environment = {**os.environ, "CLSERVE_PORT": "0", **(env or {})}
    ended = subprocess.run([BINARY, *flags], env=environment, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout) == (2, "")
    return ended.stderr


def memory_limit(daemon):
    return metrics(daemon)["clserve_memory_limit_bytes"]


@pytest.fixture
def config(tmp_path):
    def write(content):
        (tmp_path / "clserve.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "clserve.toml"

    return write


def test_a_flag_beats_a_variable_beats_the_file(start, config):
    file = {"CLSERVE_CONFIG": config('max_memory = "1GiB"')}
    variable = {**file, "CLSERVE_MAX_MEMORY": "1.5 gb"}
    assert memory_limit(start(*NO_DEVICE, env=file)) == 2**30
    assert memory_limit(start(*NO_DEVICE, env=variable)) == 1_500_000_000
    assert memory_limit(start(*NO_DEVICE, "--max-memory=1", "--max-memory", "512M", env=variable)) == 2**29


def test_the_default_memory_is_at_most_half_of_the_machine_s(daemon):
    assert 0 < memory_limit(daemon) <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_editors_save_them(start, config, tmp_path, encoding):
    (tmp_path / "token").write_bytes("s3cret\r\n".encode(encoding))
    text = "# Büro\r\nmax_memory = 12345\r\ntoken_file = '~/token'\r\n"
    daemon = start(
        *NO_DEVICE, "--config", config(text.encode(encoding)), env={"HOME": tmp_path}, token="s3cret"
    )
    assert memory_limit(daemon) == 12345
    daemon.get("/metrics", {"Authorization": ""}).problem(401, "unauthorized")


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--max-bdoy", "1G"], ["--max-bdoy", "--max-body"]),
        (["--max_queue=3"], ["--max_queue", "--max-queue"]),
        (["docter"], ["docter", "doctor"]),
        (["doctor", "--prot=1"], ["--prot", "--port"]),
        (["--json"], ["doctor --json"]),
        (["--port"], ["--port"]),
        (["--port", "65536"], ["--port", "65536"]),
        (["--port=-1"], ["--port", "-1"]),
        (["--max-body=-1"], ["--max-body", "-1"]),
        (["--max-body", "1,5GB"], ["--max-body", "1,5GB"]),
        (["--max-memory", "99999999TiB"], ["--max-memory"]),
        (["--timeout", "0"], ["--timeout"]),
        (["--timeout", "nan"], ["--timeout"]),
        (["--log-level", "loud"], ["--log-level", "debug"]),
        (["--allow-origin", "*"], ["--allow-origin", "http://"]),
        (["--allow-host", "http://gpu"], ["--allow-host"]),
        (["--driver-env", "A B"], ["--driver-env", "name"]),
        (["--driver-env", "DRI_PRIME=1"], ["--driver-env", "only the name, DRI_PRIME.", "environment"]),
        (["--driver-env", "CLSERVE_TOKEN"], ["--driver-env", "CLSERVE_TOKEN", "kernels"]),
        (["--token", ""], ["--token"]),
        (["--token", "a", "--no-auth"], ["--token", "--no-auth"]),
        (["--token-file", os.devnull], ["--token-file"]),
        (["--token-file", "/no/such/file"], ["--token-file", "/no/such/file"]),
        (["--config", "/no/such/file"], ["--config", "/no/such/file"]),
    ],
)
def test_a_bad_flag_is_named(flags, named):
    message = refusal(*flags)
    assert all(word in message for word in named), message


def test_no_setting_is_suggested_for_another_word():
    assert "Did you mean" not in refusal("--threads", "4")


def test_a_bad_variable_is_named_even_if_a_flag_overrules_it():
    assert "'CLSERVE_MAX_BODY'?" in refusal(env={"CLSERVE_MAXBODY": "1G"})
    assert "CLSERVE_NO_KERNELS" in refusal(env={"CLSERVE_NO_KERNELS": "maybe"})
    assert "CLSERVE_TIMEOUT" in refusal("--timeout", "5", env={"CLSERVE_TIMEOUT": "soon"})


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("\nmax-body = 5", ["max-body", "line 2", "'max_body'?"]),
        ("max_body = 1GiB", ["line 1", "quotes"]),
        ("port = true", ["port", "number"]),
        ("port = [1, 2]", ["port"]),
        ("max_queue = 1.5", ["max_queue", "whole"]),
        ("[server]\nport = 1", ["server", "section"]),
        ("port = 1\nport = 2", ["line 2", "port"]),
    ],
)
def test_a_bad_line_of_the_file_is_named(config, text, named):
    message = refusal("--config", config(text))
    assert all(word in message for word in ["clserve.toml", *named]), message


def test_a_refused_token_is_not_shown():
    assert "hunter" not in refusal("--token", "hunter 2")


def test_variables_of_kubernetes_and_of_clients_are_let_through(start):
    link = "tcp://10.0.0.1:8642"
    env = {
        "CLSERVE_URL": "http://localhost:8642",
        "CLSERVE_TOKEN": "",
        "CLSERVE_SERVICE_HOST": "10.0.0.1",
        "CLSERVE_SERVICE_PORT_HTTP": "8642",
        "CLSERVE_PORT": link,
        "CLSERVE_PORT_8642_TCP_PROTO": "tcp",
        "CLSERVE_GPU_PORT": link,
    }
    start(*NO_DEVICE, "--port", 0, env=env).get("/v1/arrays").ok()


def test_the_sample_file_and_the_manual_have_every_setting_with_its_default(start, config):
    shown = subprocess.run([BINARY, "--help"], capture_output=True, text=True, check=True).stdout
    flags = set(re.findall(r"^ +(--[a-z-]+)", shown, re.M)) - {"--config", "--version", "--help"}
    sample = (ROOT / "config/clserve.toml").read_text()
    values = dict(re.findall(r"^#(\w+) = (.*)$", sample, re.M))
    assert {"--" + name.replace("_", "-") for name in values} == flags
    manual = (ROOT / "docs/settings.md").read_text()
    assert all(f"`{flag}" in manual for flag in flags)

    defaults = re.findall(r"--([a-z-]+) [A-Z]+\s+[^\n]*\(default: ([\w.]+)\)", shown)
    assert len(defaults) > 5
    for name, default in defaults:
        assert values[name.replace("-", "_")].strip('"') in (default, "libmali.so")

    del values["token_file"], values["tokens"]
    every = config("\n".join(f"{name} = {value}" for name, value in values.items()))
    assert memory_limit(start(*NO_DEVICE, "--config", every, token=values["token"].strip('"'))) == 2**31
