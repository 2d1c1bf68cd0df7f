"""Suggestions for error messages about an unknown name."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_LISTED_CHOICES = 20


def format_suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the closest match to `name` in `known`, or else a list of choices."""
    by_casefold = {candidate.casefold(): candidate for candidate in known}
    if matches := get_close_matches(name.casefold(), by_casefold, n=1):
        return f"Did you mean {by_casefold[matches[0]]!r}?"
    choices = list(by_casefold.values())
    ellipsis = ", ..." if len(choices) > MAX_LISTED_CHOICES else ""
    return f"Choose from: {', '.join(choices[:MAX_LISTED_CHOICES])}{ellipsis}."
