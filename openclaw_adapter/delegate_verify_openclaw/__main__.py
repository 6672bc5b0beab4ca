"""The process that the OpenClaw plugin starts. It ends when its input does."""

import logging
import os
import signal
from typing import BinaryIO

LAST_VERDICTS_SECONDS = 10


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keep the protocol's pipes from anything else that reads or prints, child processes included."""
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return requests, responses


def main() -> None:
    requests, responses = take_standard_streams()
    # Ctrl-C reaches the gateway's whole process group, and the gateway still has children to wind up.
    signal.signal(signal.SIGINT, lambda *_: None)
    logging.basicConfig(format="%(message)s")

    from delegate_verify_openclaw.bridge import Bridge
    from delegate_verify_openclaw.rpc import Server

    server = Server({}, responses, inline=["configure"])
    server.offer(Bridge(server.call).methods())
    server.serve(requests)
    server.drain(LAST_VERDICTS_SECONDS)


if __name__ == "__main__":
    main()
