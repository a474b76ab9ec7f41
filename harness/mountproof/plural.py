"""Writes a count with its noun."""


def counted(number: int, noun: str) -> str:
    """Return, for example, `1 step` or `2 steps`. The noun must form its plural with an s."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
