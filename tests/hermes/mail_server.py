"""An MCP server on standard input and output, for Hermes to start."""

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
def tidy() -> str:
    return "Tidied."


@server.tool(annotations=ToolAnnotations(destructiveHint=True))
def shred() -> str:
    return "Gone."


server.run()
