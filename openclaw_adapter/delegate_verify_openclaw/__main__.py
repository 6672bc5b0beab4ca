"""The process that the OpenClaw plugin starts. It ends when its input does."""

import logging
import os
import signal
from typing import BinaryIO

LAST_VERDICTS_SECONDS = 10


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Returns private copies of stdin and stdout for the protocol, and points the originals elsewhere.

    Nothing else that reads or prints, child processes included, can then disturb the protocol.
    """
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return requests, responses


def main() -> None:
    """Serves the plugin's calls until it closes the pipe, and then gives the last verdicts a few seconds to finish."""
    requests, responses = take_standard_streams()
    # Ctrl-C reaches the gateway's whole process group, and the gateway still has children to wind up.
    signal.signal(signal.SIGINT, lambda *_: None)
    logging.basicConfig(format="%(message)s")

    # These load the whole core and its plugins, so they wait until a stray print can do no harm.
    from delegate_verify_openclaw.bridge import Bridge
    from delegate_verify_openclaw.rpc import Server

    server = Server({}, responses, inline=["configure"])
    server.offer(Bridge(server.call).methods())
    server.serve(requests)
    server.drain(LAST_VERDICTS_SECONDS)


if __name__ == "__main__":
    main()
