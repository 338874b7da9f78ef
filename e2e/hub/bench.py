#!/usr/bin/env python3
"""bench.py [PROGRAM] [--scale N] [--panel | --people]: whether the hub slows down as a workspace grows or changes.

Two hubs on SQLite run side by side and take turns, so that the machine's load falls on both alike.
The large one has 100,000 entries, 1,000 agents and a million rows of activity, and the small one a
hundredth of each. --scale N divides those by N, for a quick try. The panel's catalog page is timed
first, in two more hubs, of 100 and 10,000 entries. --panel stops after that. A person's call is timed
last, beside an agent key's, among 100 and 10,000 people who are signed in. --people times only that.
"""

import argparse
import base64
import hashlib
import http.client
import json
import random
import re
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

ENTRIES, AGENTS, ROWS = 100_000, 1_000, 1_000_000
PEOPLE = 10_000
ENTRIES_PER_APP = 5_000
TOOLS_PER_AGENT = 20
# The tools of the agent for which a needless rebuild would show most.
MANY_TOOLS = 1_500
ROUNDS = 500
ROWS_PER_PAGE = 50


class Api(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.wfile.write(b'HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 8\r\n\r\n{"id":1}')


class Provider(BaseHTTPRequestHandler):
    """An OpenID provider whose code is the person's name and the nonce. Its tokens are as long as real ones."""

    def do_GET(self) -> None:
        self.answer({"issuer": self.issuer(), "authorization_endpoint": self.issuer(), "token_endpoint": self.issuer()})

    def do_POST(self) -> None:
        who, nonce = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))["code"].split()
        claims = {"iss": self.issuer(), "aud": "hub", "exp": time.time() + 60, "nonce": nonce, "sub": who, "name": who,
                  "email": f"{who}@example.com", "email_verified": True, "groups": [f"group-{n}" for n in range(10)]}
        self.answer({"access_token": "a" * 1000, "refresh_token": "r" * 1000, "id_token": f"e30.{b64(json.dumps(claims).encode())}.c2ln"})

    def issuer(self) -> str:
        return f"http://{self.headers['host']}"

    def answer(self, body: Any) -> None:
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(body).encode())


def b64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Client:
    """One connection to a hub, with one key."""

    def __init__(self, address: str, key: str) -> None:
        self.connection, self.key, self.used = http.client.HTTPConnection(address), key, time.monotonic()

    def send(self, method: str, path: str, body: Any = None) -> Any:
        # The hub closes a connection that has been idle for long.
        if time.monotonic() - self.used > 10:
            self.connection.close()
        headers = {"authorization": f"Bearer {self.key}", "content-type": "application/json",
                   "accept": "application/json, text/event-stream"}
        self.connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
        response = self.connection.getresponse()
        answer, self.used = json.load(response), time.monotonic()
        assert response.status < 300, answer
        return answer


class Agent:
    def __init__(self, workspace: "Workspace", entries: list[Any]) -> None:
        made = workspace.admin.send("POST", "/agents", {"name": "Agent"})["data"]
        self.id, self.entries, self.client = made["id"], entries, Client(workspace.address, made["key"])
        workspace.admin.send("POST", f"/agents/{self.id}/connections", {"toolIds": [one["id"] for one in entries]})

    def mcp(self, method: str, params: Any) -> Any:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.client.send("POST", f"/agents/{self.id}/mcp", message)["result"]

    def list_tools(self) -> None:
        assert len(self.mcp("tools/list", {})["tools"]) == len(self.entries)

    def search(self) -> None:
        assert not self.mcp("tools/call", {"name": "search_tools", "arguments": {"query": "read thing"}})["isError"]

    def call_tool(self) -> None:
        result = self.mcp("tools/call", {"name": self.entries[0]["name"], "arguments": {"id": "1"}})
        assert result["content"][0]["text"] == '{"id":1}', result


class People:
    """People who each sign a client in to one agent, as browsers and clients would."""

    REDIRECT, VERIFIER = "http://127.0.0.1/back", "v" * 43

    def __init__(self, workspace: "Workspace", provider_url: str, count: int) -> None:
        admin, self.agent = workspace.admin, workspace.agents[0]
        self.callback = admin.send("PUT", "/sign-in", {"issuer": provider_url, "clientId": "hub"})["data"]["redirectUri"]
        self.url = admin.send("PATCH", f"/agents/{self.agent.id}", {"people": {"groups": ["group-9"]}})["data"]["mcpUrl"]
        client = {"redirect_uris": [self.REDIRECT], "token_endpoint_auth_method": "none"}
        self.client_id, self.connection = admin.send("POST", "/oauth/register", client)["client_id"], admin.connection
        self.tokens = [self.sign_in(f"person-{number}") for number in range(count)]
        self.key, self.random = self.agent.client.key, random.Random(0)

    def ask(self, method: str, path: str, values: Any, cookie: str = "") -> tuple[str, dict[str, str], str]:
        """The answer's body, the query of its redirect, and its cookie."""
        target, body = (f"{path}?{urlencode(values)}", None) if method == "GET" else (path, urlencode(values))
        self.connection.request(method, target, body, {"cookie": cookie})
        response = self.connection.getresponse()
        text, onward = response.read().decode(), urlsplit(response.headers.get("location", ""))
        assert response.status < 400, text
        return text, dict(parse_qsl(onward.query)), response.headers.get("set-cookie", "").split(";")[0]

    def sign_in(self, who: str) -> str:
        challenge = b64(hashlib.sha256(self.VERIFIER.encode()).digest())
        page, _, cookie = self.ask("GET", "/oauth/authorize", {
            "response_type": "code", "client_id": self.client_id, "resource": self.url,
            "code_challenge": challenge, "code_challenge_method": "S256"})
        consent = {"question": page.split('name="question" value="')[1].split('"')[0], "decision": "allow", "effect": "read"}
        _, asked, cookie = self.ask("POST", "/oauth/consent", consent, cookie)
        back = {"state": asked["state"], "code": f"{who} {asked['nonce']}"}
        code = self.ask("GET", urlsplit(self.callback).path, back, cookie)[1]["code"]
        grant = {"grant_type": "authorization_code", "code": code, "code_verifier": self.VERIFIER, "client_id": self.client_id}
        return str(json.loads(self.ask("POST", "/oauth/token", grant)[0])["access_token"])

    def use_key(self) -> None:
        self.agent.client.key = self.key

    def use_any_token(self) -> None:
        self.agent.client.key = self.random.choice(self.tokens)


class Workspace:
    """A hub's one workspace, filled."""

    def __init__(self, hub: tuple[str, str, Path], divisor: int, api_url: str) -> None:
        self.address, self.key, database = hub
        self.admin = Client(self.address, self.key)
        total = max(ENTRIES // divisor, TOOLS_PER_AGENT)
        for first in range(0, total, ENTRIES_PER_APP):
            operations = range(first, min(first + ENTRIES_PER_APP, total))
            self.admin.send("POST", "/apps", {"name": "Things", "baseUrl": api_url, "document": document(operations)})
        self.entries = self.first_entries(2 * MANY_TOOLS)
        self.agents = []
        for number in range(max(AGENTS // divisor, 2)):
            first = number * TOOLS_PER_AGENT % (len(self.entries) - TOOLS_PER_AGENT + 1)
            self.agents.append(Agent(self, self.entries[first:first + TOOLS_PER_AGENT]))
        add_activity(database, ROWS // divisor)
        self.is_active = True

    def first_entries(self, count: int) -> list[Any]:
        entries: list[Any] = []
        cursor = ""
        while cursor is not None and len(entries) < count:
            page = self.admin.send("GET", f"/tools?limit=1000&cursor={cursor}")
            entries, cursor = entries + page["data"], page["meta"]["nextCursor"]
        return entries

    def change_another_agent(self) -> None:
        other, self.is_active = self.agents[-1], not self.is_active
        status = {"status": "active" if self.is_active else "inactive"}
        self.admin.send("PUT", f"/agents/{other.id}/tools/{other.entries[0]['id']}", status)

    def list_activity(self) -> None:
        assert len(self.admin.send("GET", f"/activity?agentId={self.agents[1].id}")["data"]) == 100


class Browser:
    """A person who is signed in to the panel."""

    def __init__(self, workspace: Workspace) -> None:
        self.connection = http.client.HTTPConnection(workspace.address)
        self.connection.request("POST", "/panel/sign-in", f"key={workspace.key}", {"sec-fetch-site": "same-origin"})
        with self.connection.getresponse() as response:
            self.cookie = response.headers["set-cookie"].split(";")[0]

    def view_catalog(self, query: str) -> None:
        self.connection.request("GET", f"/panel/catalog?{query}", headers={"cookie": self.cookie})
        assert self.connection.getresponse().read().count(b'name="tool"') == ROWS_PER_PAGE


def document(numbers: range) -> Any:
    parameter = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
    paths = {f"/things{n}/{{id}}": {"get": {"operationId": f"get_thing_{n}", "summary": f"Read thing {n}",
                                           "parameters": [parameter], "responses": {"200": {"description": "It."}}}}
             for n in numbers}
    return {"openapi": "3.0.3", "info": {"title": "Things", "version": "1"}, "paths": paths}


def add_activity(database: Path, rows: int) -> None:
    """Calls of every grant in turn, a second apart and ending now, written as the hub writes them."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        connection.execute("PRAGMA cache_size = -500000")
        grants = connection.execute("""SELECT e.workspace_id, g.agent_id, e.connector_id, e.id, e.name
                                       FROM connections g JOIN entries e ON e.id = g.entry_id""").fetchall()
        start = int(time.time()) - rows

        def row(number: int) -> tuple[str, ...]:
            millis = f"{(start + number) * 1000:012x}"
            at = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(start + number))
            return f"{millis[:8]}-{millis[8:]}-7000-8000-{number:012x}", at, *grants[number % len(grants)]

        connection.executemany("""INSERT INTO activity (id, at, workspace_id, agent_id, connector_id, tool_id, tool_name,
                                      actor_id, kind, actor, actor_name, action, agent_name, connector_name, outcome,
                                      http_status, duration_ms)
                                  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?4, 'call', 'agent', 'Agent', 'call_tool', 'Agent',
                                      'Things', 'ok', 200, 1)""", map(row, range(rows)))


@contextmanager
def hub(program: str) -> Iterator[tuple[str, str, Path]]:
    """A new hub's address, a workspace's key, and its database."""
    with tempfile.TemporaryDirectory() as folder:
        key = subprocess.check_output([program, "key", "--data", folder, "--workspace", "bench"], text=True)
        log = Path(folder, "log")
        serve = [program, "serve", "--data", folder, "--listen", "127.0.0.1:0", "--allow-private"]
        with log.open("w") as output, subprocess.Popen(serve, stderr=output) as process:
            try:
                while not (found := re.search(r"listening on http://([\d.]+:\d+)\D", log.read_text())):
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.05)
                yield found[1], key.strip(), Path(folder, "hub.db")
            finally:
                process.terminate()


@contextmanager
def repeating(step: Callable[[], None]) -> Iterator[None]:
    """Runs the step again and again, on another thread."""
    stop, done = threading.Event(), []

    def repeat() -> None:
        while not stop.is_set():
            step()
        done.append(True)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert done, "the step failed"


def timed(step: Callable[[], None]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def report(name: str, *samplers: Callable[[], list[float]], rounds: int = ROUNDS) -> None:
    times: list[list[float]] = [[] for _ in samplers]
    for _ in range(rounds):
        for sample, taken in zip(samplers, times, strict=True):
            taken.extend(sample())
    first, second = (statistics.median(taken) * 1000 for taken in times)
    print(f"| {name} | {first:.2f} ms | {second:.2f} ms | {second / first:.2f} |", flush=True)


def once(step: Callable[[], None], after: Callable[[], None] = lambda: None) -> Callable[[], list[float]]:
    def sample() -> list[float]:
        after()
        return [timed(step)]
    return sample


def during(step: Callable[[], None], load: Callable[[], None]) -> Callable[[], list[float]]:
    def sample() -> list[float]:
        with repeating(load):
            return [timed(step) for _ in range(ROUNDS // 10)]
    return sample


def measure_panel(program: str, api_url: str) -> None:
    with ExitStack() as hubs:
        both = [Workspace(hubs.enter_context(hub(program)), ENTRIES // entries, api_url) for entries in (100, 10_000)]
        browsers = [Browser(workspace) for workspace in both]
        print(f"| Median of {ROUNDS} | 100 entries | 10,000 entries | Ratio |\n|---|---|---|---|")
        for name, query in ("The catalog page", ""), ("With a filter", "effect=read"), ("With a search", "search=read+thing"):
            report(name, *(once(partial(browser.view_catalog, query)) for browser in browsers))


def measure_calls(program: str, api_url: str, scale: int) -> None:
    with ExitStack() as hubs:
        small, large = (Workspace(hubs.enter_context(hub(program)), divisor, api_url) for divisor in (100 * scale, scale))
        both = small, large
        print(f"\n| Median of {ROUNDS} | A hundredth | {ENTRIES // scale:,} entries | Ratio |\n|---|---|---|---|")
        report("`tools/call`", *(once(one.agents[0].call_tool) for one in both))
        report("`tools/list`", *(once(one.agents[0].list_tools) for one in both))
        report("A change of one grant", *(once(one.change_another_agent) for one in both))
        report("An agent's last 100 rows of activity", *(once(one.list_activity) for one in both))

        # The same writes in the other hub take as much of the machine, and cannot touch this agent.
        agent = Agent(large, large.entries[:MANY_TOOLS])
        print(f"\n| `tools/call` with {len(agent.entries):,} tools | Grants change in another hub | In its own | Ratio |")
        print("|---|---|---|---|")
        report("After each change", *(once(agent.call_tool, one.change_another_agent) for one in both))
        report("During changes", *(during(agent.call_tool, one.change_another_agent) for one in both), rounds=10)


def measure_waits(program: str, api_url: str, scale: int) -> None:
    """An agent's slowest call, beside another's first search, for which a catalog is built and indexed."""
    with hub(program) as started:
        workspace, searches, slowest, calls = Workspace(started, ENTRIES // 100, api_url), [], [], []
        app = {"name": "More", "baseUrl": api_url, "document": document(range(ENTRIES_PER_APP // scale))}
        for _ in range(5):
            app_id = workspace.admin.send("POST", "/apps", app)["data"]["id"]
            other = Agent(workspace, workspace.admin.send("GET", f"/tools?limit=1000&connectorId={app_id}")["data"])
            calls.clear()
            with repeating(lambda: calls.append(timed(workspace.agents[0].call_tool))):
                searches.append(timed(other.search))
            slowest.append(max(calls))
        print("\n| Median of 5 | An agent's first search | Another's slowest call meanwhile | Ratio |\n|---|---|---|---|")
        report(f"{ENTRIES_PER_APP // scale:,} tools", lambda: searches, lambda: slowest, rounds=1)


def measure_people(program: str, api_url: str, scale: int) -> None:
    provider_url = serve(Provider)
    print(f"\n| `tools/call`, median of {ROUNDS} | An agent's key | A person's token | Ratio |\n|---|---|---|---|")
    for count in 100, PEOPLE // scale:
        with hub(program) as started:
            people = People(Workspace(started, ENTRIES // 100, api_url), provider_url, count)
            report(f"{count:,} people", *(once(people.agent.call_tool, use) for use in (people.use_key, people.use_any_token)))


def serve(handler: type[BaseHTTPRequestHandler]) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="target/release/toolsmith-hub")
    parser.add_argument("--scale", type=int, default=1, choices=range(1, 51), metavar="N")
    parser.add_argument("--panel", action="store_true")
    parser.add_argument("--people", action="store_true")
    options, url = parser.parse_args(), serve(Api)
    if not options.people:
        measure_panel(options.program, url)
    if not options.panel and not options.people:
        measure_calls(options.program, url, options.scale)
        measure_waits(options.program, url, options.scale)
    if not options.panel:
        measure_people(options.program, url, options.scale)
