"""fastmcp_server.py DOCUMENT BASE_URL PORT: FastMCP in its cheapest mode, stateless with JSON replies."""

import json
import sys
from pathlib import Path

import httpx2
from fastmcp import FastMCP

document, base_url, port = sys.argv[1:]
server = FastMCP.from_openapi(
    json.loads(Path(document).read_text("utf-8")),
    client=httpx2.AsyncClient(base_url=base_url),
    validate_output=False,
)
server.run(
    transport="http",
    host="127.0.0.1",
    port=int(port),
    json_response=True,
    stateless_http=True,
    show_banner=False,
    log_level="error",
)
