"""Errors whose message is written for the person or model that caused them."""


class InputError(ValueError):
    """Bad input. The message names the cause, so it is shown without a traceback."""


class ContractError(InputError):
    """A contract that cannot be honoured. The delegation is refused before a child starts."""


class UndecidableError(Exception):
    """The evidence cannot be reached, which says nothing against the child."""
