"""The errors that hoibench raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake in the user's input. The command line prints it and exits with 2."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, else the choices."""
    choices = sorted(valid)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    if not choices:
        return "There is nothing to choose from."
    return f"Choose from: {', '.join(choices[:25])}{', …' if len(choices) > 25 else ''}."
