"""Errors whose message is written for the person or model that caused them."""


class InputError(ValueError):
    """Bad input. The message names the cause, so it is shown without a traceback."""


class ContractError(InputError):
    """A contract that cannot be honoured. The delegation is refused before a child starts."""


class UndecidableError(Exception):
    """The evidence cannot be reached, which says nothing against the child."""


def require_within(amount: int, limit: int, unit: str) -> None:
    """Raises `UndecidableError` if an input is over its limit, so that reading it cannot stall the host."""
    if amount > limit:
        raise UndecidableError(f"it is over the limit of {limit:,} {unit}")
