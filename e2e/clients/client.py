"""Lists and calls a server's tools with the official Python client.

generator/tests/it/clients.rs gives the plan and judges the report.
"""

import asyncio
import json
import sys
from typing import Any

from mcp import Client, StdioServerParameters


async def visit(plan: dict[str, Any]) -> dict[str, Any]:
    server = plan.get("url") or StdioServerParameters(command=plan["command"][0], args=plan["command"][1:])
    # "auto" asks the server what it speaks, where naming the revision would only assume it.
    async with Client(server, mode="legacy" if plan["revision"] == "2025-11-25" else "auto") as client:
        listed = await client.list_tools()
        results = [await client.call_tool(call["name"], call["arguments"]) for call in plan["calls"]]
        return {
            "revision": client.protocol_version,
            "tools": [tool.name for tool in listed.tools],
            "results": [result.model_dump(mode="json", by_alias=True) for result in results],
        }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(visit(json.loads(sys.argv[1])))))
