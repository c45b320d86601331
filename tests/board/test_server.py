import http.client
import signal
import socket
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from support.tools import missing


def fetch(url, path="", method="GET", **headers):
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.hostname, address.port, timeout=60)
    target = path if path.startswith("/") else address.path + path
    connection.request(method, target, headers={name.replace("_", "-"): value for name, value in headers.items()})
    response = connection.getresponse()
    return response.status, response.headers, response.read()


def test_only_its_own_page_with_the_secret_is_answered(served):
    _, url = served
    status, headers, _ = fetch(url, "api/view")
    assert status == 200
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in headers
    for path in ("/", "/api/view", "/index.html", f"/{'a' * 32}/api/view"):
        assert fetch(url, path)[0] == 403
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "script"},
    ):
        assert fetch(url, "api/view", **headers)[0] == 403


def test_it_reads_and_does_nothing_else(served):
    _, url = served
    assert [fetch(url, "api/view", method)[0] for method in ("POST", "PUT", "DELETE")] == [405] * 3
    for path in ("api/propose?title=x", "../server.py", "%2e%2e/server.py", "api/item?id=P999"):
        assert fetch(url, path)[0] == 404
    for query in (
        "view?name=x",
        "view?page=-1",
        "view?page=99999999999",
        "view?operation=propose",
        "item",
        "item?id=x",
    ):
        assert fetch(url, f"api/{query}")[0] == 400


def test_the_shipped_preact_is_the_pinned_release_unmodified(served):
    release = Path(__file__).parents[2] / "node_modules/preact"
    if not release.exists():
        missing("Preact (Node and `npm install`)")
    for shipped, original in (("preact.mjs", "dist/preact.mjs"), ("preact.LICENSE", "LICENSE")):
        assert fetch(served[1], shipped)[2] == (release / original).read_bytes()


def test_a_port_that_cannot_be_had(served):
    project, url = served
    assert "cannot listen" in project.refused("board", "--no-open", "--port", urlsplit(url).port, expect=1)["message"]
    assert "no port" in project.refused("board", "--port", "70000", expect=2)["message"]


def test_without_a_ledger(bare_project):
    assert bare_project.refused("board", "--no-open", expect=4)["code"] == "no_ledger"


@pytest.mark.parametrize(("ending", "exit_code"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_it_listens_on_loopback_and_ends_with_the_command(served, serve, ending, exit_code):
    with serve(served[0], "--no-open") as (process, url):
        assert fetch(url)[0] == 200
        listening = [it.laddr for it in psutil.Process(process.pid).net_connections() if it.status == "LISTEN"]
        assert listening == [("127.0.0.1", urlsplit(url).port)]
        assert urlsplit(url).path != urlsplit(served[1]).path
        process.send_signal(ending)
        assert (process.wait(60), process.stdout.read()) == (exit_code, "")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(listening[0])


def test_the_browser_gets_the_secret_from_a_private_file(served, serve, tmp_path):
    browser, given = tmp_path / "browser", tmp_path / "given"
    browser.write_text(f'#!/bin/sh\necho "$1" > {given}.part && mv {given}.part {given}\n')
    browser.chmod(0o755)
    with serve(served[0], env={"BROWSER": str(browser)}) as (process, url):
        deadline = time.monotonic() + 60
        while not given.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        (page,) = served[0].state.glob("board-*.html")
        assert given.read_text().strip() == page.as_uri()
        assert (url in page.read_text(), page.stat().st_mode & 0o777) == (True, 0o600)
        process.terminate()
        process.wait(60)
    assert not page.exists()
