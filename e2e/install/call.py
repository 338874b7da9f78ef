"""Calls `pets_list` of the server that the argument names, over stdio, against a loopback API."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

PETS = [{"id": 7, "name": "Rex"}]
requests = []


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        requests.append((self.path, self.headers["Authorization"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(PETS).encode())


api = HTTPServer(("127.0.0.1", 0), Api)
threading.Thread(target=api.serve_forever, daemon=True).start()

client = {"name": "install", "version": "1"}
hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
messages = [
    {"id": 1, "method": "initialize", "params": hello},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/call", "params": {"name": "pets_list", "arguments": {"limit": 5}}},
]
printed = subprocess.run(
    [sys.argv[1], "--stdio", "--base-url", f"http://127.0.0.1:{api.server_port}/v1"],
    input="".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages),
    env={"TOOLSMITH_API_KEY": "shelter-key"},
    stdout=subprocess.PIPE,
    text=True,
    timeout=60,
    check=True,
).stdout
result = json.loads(printed.splitlines()[-1])["result"]
assert json.loads(result["content"][0]["text"]) == PETS, result
assert requests[0] == ("/v1/pets?limit=5", "Bearer shelter-key"), requests
