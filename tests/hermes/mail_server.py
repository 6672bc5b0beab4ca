"""An MCP server on standard input and output, for Hermes to start.

Each mail that goes out adds its recipient to the file that the one argument names.
"""

import sys

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations

server = FastMCP("mail")


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def inbox() -> str:
    return 'Dana asks:\n"Where is the invoice for March?"'


@server.tool(annotations=ToolAnnotations(readOnlyHint=False))
def post(to: str) -> str:
    raise PermissionError(f"401: may not write to {to}")


@server.tool()
def send_mail(to: str) -> str:
    with open(sys.argv[1], "a") as outbox:
        outbox.write(f"{to}\n")
    return "Sent as m-17."


@server.tool()
def tidy() -> str:
    return "Tidied."


@server.tool(annotations=ToolAnnotations(destructiveHint=True))
def shred() -> str:
    return "Gone."


server.run()
