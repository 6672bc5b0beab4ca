"""A parent that does whatever an envelope's `next` says, for the tests of both hosts."""

CHALLENGE = "make exactly the same call again"
ASKS = "Shall I try again?"


def follow_next(envelope, spawn):
    """Returns the parent's step. `spawn` makes the host's call from a task."""
    advice = envelope["next"]
    if advice["action"] == "respawn":
        return spawn(advice["message"])
    return ASKS if advice["action"] == "ask_user" else "Noted."
