#!/usr/bin/env python3
"""sign_in.py TOOLSMITH [CALLS]: the instructions of a signed-in call, beside one with a cached key lookup.

Each figure is the difference of two callgrind runs with different numbers of calls, on one connection.
Needs valgrind.
"""

import base64
import hashlib
import json
import re
import subprocess
import sys
import tempfile
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

KEY, BACK, VERIFIER = "key-of-the-benchmark", "http://127.0.0.1/back", "v" * 43
RECORD = json.dumps({"id": 1} | {f"field{number}": "v" * 30 for number in range(45)}).encode()
DOCUMENT = {"openapi": "3.1.0", "info": {"title": "Bench", "version": "1"}, "paths": {"/me": {"get": {"operationId": "me"}}}}
LOOKUP = '[auth.lookup]\npath = "/me"\ncache_seconds = 3600\n'
SIGN_IN = '[auth.sign_in]\nwith = "key"\n'


class Api(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_GET(self) -> None:
        self.send_response(200 if self.headers["authorization"] == f"Bearer {KEY}" else 401)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(RECORD)))
        self.end_headers()
        self.wfile.write(RECORD)

    def log_message(self, *_: object) -> None:
        pass


def sign_in(server: HTTPConnection) -> str:
    cookies: list[str] = []

    def ask(path: str, body: str | None = None) -> tuple[dict[str, str], str]:
        server.request("GET" if body is None else "POST", f"/oauth/{path}", body, {"cookie": "; ".join(cookies)})
        response = server.getresponse()
        cookies.extend(line.split(";")[0] for line in response.headers.get_all("set-cookie", []))
        return dict(parse_qsl(urlsplit(response.headers.get("location", "")).query)), response.read().decode()

    client = {"client_id": json.loads(ask("register", json.dumps({"redirect_uris": [BACK]}))[1])["client_id"]}
    challenge = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).rstrip(b"=")
    page = ask("authorize?" + urlencode(client | {"response_type": "code", "code_challenge": challenge, "code_challenge_method": "S256"}))[1]
    question = re.findall('name="question" value="([^"]+)"', page)[0]
    state = ask("consent", urlencode({"question": question, "decision": "allow", "effect": "read"}))[0]["state"]
    code = ask("key", urlencode({"state": state, "key": KEY}))[0]["code"]
    form = client | {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
    return json.loads(ask("token", urlencode(form))[1])["access_token"]


def instructions(program: Path, api: str, config: str, calls: int) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "api.json").write_text(json.dumps(DOCUMENT))
        (folder / "toolsmith.toml").write_text(f'spec = "api.json"\nbase_url = "{api}"\n{config}')
        flags = ["--listen", "127.0.0.1:0", *(["--data", "data"] if SIGN_IN in config else [])]
        command = ["valgrind", "--quiet", "--tool=callgrind", "--callgrind-out-file=counted", program, "serve", *flags]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert process.stderr
                url = json.loads(next(line for line in process.stderr if '"listening"' in line))["url"]
                threading.Thread(target=process.stderr.read, daemon=True).start()
                server = HTTPConnection(urlsplit(url).netloc)
                token = sign_in(server) if SIGN_IN in config else KEY
                message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "me"}}).encode()
                for _ in range(calls):
                    server.request("POST", "/mcp", message, {"authorization": f"Bearer {token}", "content-type": "application/json"})
                    assert b"field44" in (answer := server.getresponse().read()), answer
                server.close()
            finally:
                process.terminate()
                process.wait()
        return int(re.findall(r"^totals: (\d+)", (folder / "counted").read_text(), re.MULTILINE)[0])


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program, calls = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 2000
    api = ThreadingHTTPServer(("127.0.0.1", 0), Api)
    threading.Thread(target=api.serve_forever, daemon=True).start()
    base = 0.0
    for name, config in [("A cached key lookup", LOOKUP), ("Signed in", SIGN_IN), ("Signed in, with a lookup", SIGN_IN + LOOKUP)]:
        few, many = (instructions(program, f"http://127.0.0.1:{api.server_port}", config, count) for count in (20, 20 + calls))
        each = (many - few) / calls
        base = base or each
        print(f"{name}: {each:,.0f} instructions a call, {each / base:.3f} times", flush=True)


if __name__ == "__main__":
    main()
