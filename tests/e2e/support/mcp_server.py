"""A stdio MCP server with two tools, of which only `look` declares itself read-only."""

import json
import sys

TOOLS: list[dict[str, object]] = [
    {"name": "look", "annotations": {"readOnlyHint": True}},
    {"name": "wipe"},
]

for line in sys.stdin:
    request = json.loads(line)
    answer: dict[str, object] = {"jsonrpc": "2.0", "id": request.get("id")}
    if request["method"] == "initialize":
        answer["result"] = {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        }
    elif request["method"] == "tools/list":
        shape = {"description": "Works on the notes", "inputSchema": {"type": "object", "properties": {}}}
        answer["result"] = {"tools": [{**tool, **shape} for tool in TOOLS]}
    elif request["method"] == "tools/call":
        answer["result"] = {"content": [{"type": "text", "text": f"{request['params']['name']} has run"}]}
    else:
        answer["error"] = {"code": -32601, "message": "Method not found"}
    if "id" in request:
        print(json.dumps(answer), flush=True)
