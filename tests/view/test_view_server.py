"""`agxkit view` as a command and as a server: who may read a capture through it."""
import json
import os
import re
import signal
import stat
import time
from pathlib import Path

import pytest

from harness import agxkit
from viewer import Server

SUMMARY = "api/summary.json"


@pytest.fixture(scope="module")
def server(triangle):
    with Server("--no-open", triangle) as started:
        yield started


def test_it_listens_only_on_loopback(server):
    listeners = [fields[1] for table in Path("/proc/net").glob("tcp*")
                 for fields in map(str.split, table.read_text().splitlines())
                 if fields[1].endswith(f":{server.port:04X}") and fields[3] == "0A"]
    assert listeners == [f"0100007F:{server.port:04X}"]


def test_each_run_has_a_new_secret(server, triangle):
    with Server("--no-open", triangle) as other:
        assert re.fullmatch("/[0-9a-f]{32}/", other.root) and other.root != server.root
        assert other.get(server.root + SUMMARY).status == 403


def test_nothing_is_served_without_the_whole_secret(server):
    secret = server.root.strip("/")
    wrong = [secret[:at] + "01"[secret[at] == "0"] + secret[at + 1:] for at in (0, 15, 31)]
    for root in ["/", f"/{secret[:-1]}/", f"/{secret}", f"/{secret}0/", f"/x/../{secret}/",
                 *(f"/{each}/" for each in wrong)]:
        for file in "", SUMMARY, "main.js", "progress":
            response = server.get(root + file)
            assert response.status == 403 and secret.encode() not in response.body, root + file


@pytest.mark.parametrize("headers, status", [
    ({}, 200),
    ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),  # through `ssh -L`
    ({"Sec_Fetch_Site": "same-origin"}, 200),
    ({"Sec_Fetch_Site": "none"}, 200),
    ({"Host": "example.test"}, 403),
    ({"Host": "127.0.0.1.example.test"}, 403),
    ({"Host": "localhost:80.example.test"}, 403),
    ({"Host": ""}, 403),
    ({"Origin": "http://example.test"}, 403),
    ({"Origin": "http://127.0.0.1:1"}, 403),
    ({"Origin": "null"}, 403),
    ({"Sec_Fetch_Site": "cross-site"}, 403),
    ({"Sec_Fetch_Site": "same-site"}, 403),  # another port
])
def test_only_its_own_page_is_answered_even_with_the_secret(server, headers, status):
    response = server.get(SUMMARY, **headers)
    assert (response.status, b"triangle.agx" in response.body) == (status, status == 200)


@pytest.mark.parametrize("path", ["", "main.js", SUMMARY, "api/nonsense.json", "/"])
def test_every_answer_is_confined(server, path):
    headers = server.get(path).headers
    policy = headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';") and "unsafe" not in policy
    assert "frame-ancestors 'none'" in policy and "require-trusted-types-for 'script'" in policy
    assert [headers[name] for name in ("X-Content-Type-Options", "Referrer-Policy", "Cache-Control",
                                       "Cross-Origin-Resource-Policy")] == [
        "nosniff", "no-referrer", "no-store", "same-origin"]
    assert not [name for name in headers if name.startswith(("Access-Control", "Set-Cookie"))]


@pytest.mark.parametrize("path, method, status, says", [
    (SUMMARY, "POST", 405, "Only GET"),
    (SUMMARY, "OPTIONS", 405, "Only GET"),
    ("../triangle.agx", "GET", 404, "no such file"),
    ("api/summary", "GET", 404, "ends in .json"),
    ("api/nonsense.json", "GET", 400, "nonsense"),
    ("api/summary.json?nonsense", "GET", 400, "nonsense"),
    ("api/state.json?event=9", "GET", 400, "9"),
])
def test_a_bad_request_is_told_why(server, path, method, status, says):
    response = server.get(path, method)
    assert response.status == status and says in response.body.decode()
    assert response.headers["Content-Type"].startswith("text/plain")


def test_it_answers_as_the_command_line_does(server, triangle, tmp_path):
    def command(*words):
        return agxkit("query", triangle, *words).stdout.encode()

    assert server.get("api/state.txt?event=1.2.1").body == command("state", "event=1.2.1")
    assert json.loads(server.get("api/events.json?event=1").body) == json.loads(
        command("events", "event=1", "--json"))
    for extension, option in ("png", "--png"), ("bin", "--raw"):
        command("picture", "event=1.2", option, tmp_path / f"picture.{extension}")
        assert server.get(f"api/picture.{extension}?event=1.2").body == (
            tmp_path / f"picture.{extension}").read_bytes()


def wait_for(condition):
    while not (found := condition()):
        time.sleep(0.02)
    return found


def test_an_endless_query_shows_progress_and_ends_with_its_connection(recordings):
    def progress():
        return json.loads(server.get("progress").body)

    with Server("--no-open", "--timeout=100000", recordings["gl hang"]) as server:
        connection = server.send("api/event.json?event=1")
        wait_for(lambda: "replay" in progress().get("what", ""))
        connection.close()
        assert server.get(SUMMARY).status == 200
        wait_for(lambda: progress() == {})

        # Nor does one hold up the server's own end.
        connection = server.send("api/event.json?event=1")
        wait_for(progress)
    connection.close()


def desktop(folder, script):
    (folder / "xdg-open").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "xdg-open").chmod(0o755)
    return {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}", "TMPDIR": str(folder),
            "WAYLAND_DISPLAY": "none"}


def test_the_browser_learns_the_secret_from_a_private_file(triangle, tmp_path, browser):
    told = tmp_path / "told"
    env = desktop(tmp_path, f'{{ echo "$@"; env; }} >{told}.new; mv {told}.new {told}')
    with Server(triangle, env=env) as server:
        wait_for(told.exists)
        assert server.root.strip("/") not in told.read_text()
        file = Path(told.read_text().splitlines()[0])
        assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
        browser.get(file.as_uri())
        wait_for(lambda: browser.title.startswith("triangle.agx"))
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() == 0
    assert not file.parent.exists()


def test_it_serves_on_if_there_is_no_browser(triangle, tmp_path):
    env = desktop(tmp_path, "exit 3")
    with Server(triangle, env=env) as server:
        assert "xdg-open failed" in server.process.stderr.readline() + \
            server.process.stderr.readline()
        assert server.get(SUMMARY).status == 200
    with Server(triangle, env={name: env[name] for name in env if "DISPLAY" not in name}) as server:
        assert server.get(SUMMARY).status == 200
    assert "there is no display" in server.errors


def test_a_port_can_be_chosen_unless_it_is_taken(triangle):
    with Server("--no-open", triangle) as first:
        assert first.get("").status == 200
        done = agxkit("view", "--no-open", "--port", first.port, triangle, status=2)
        assert f"127.0.0.1:{first.port}: Address already in use" in done.stderr and not done.stdout
    with Server("--no-open", "--port", first.port, triangle) as second:
        assert second.port == first.port


@pytest.mark.parametrize("arguments, says", [
    ([], "name one capture"),
    (["a", "b", "c"], "name one capture"),
    (["--port=65536", "a"], "--port takes"),
    (["--port=-1", "a"], "--port takes"),
    (["missing.agx"], "missing.agx: No such file"),
    ([__file__], "test_view_server.py"),
])
def test_bad_input_is_refused_before_serving(arguments, says):
    done = agxkit("view", "--no-open", *arguments, status=2)
    assert says in done.stderr and not done.stdout
