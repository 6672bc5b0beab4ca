"""An MCP server on standard input and output, with a calendar that is only words, and a mailbox.

Each mail that goes out adds its recipient to the file that the one argument names.
"""

import json
import sys
import time
from pathlib import Path

TOOLS = ("send_mail", "list_events", "add_event", "print_page")


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def call(name, arguments):
    if name == "list_events":
        events = {"events": [{"title": "Dentist"}]}
        return {"result": text(json.dumps(events)) | {"structuredContent": events}}
    if name == "add_event":
        return {"error": {"code": -32603, "message": "The calendar is down."}}
    if name == "print_page":
        Path(arguments["receipt"]).touch()
        time.sleep(60)
    if arguments.get("to", "").endswith("@locked.test"):
        return {"result": text("401 Unauthorized") | {"isError": True}}
    with open(sys.argv[1], "a") as outbox:
        outbox.write(f"{arguments['to']}\n")
    return {"result": text("Sent as m-17.")}


def answer(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "office", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": about | {"protocolVersion": params["protocolVersion"]}}
    if method == "tools/list":
        return {"result": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]}}
    return call(params["name"], params["arguments"]) if method == "tools/call" else {"result": {}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            outcome = answer(request["method"], request.get("params"))
            sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}) + "\n")
            sys.stdout.flush()
