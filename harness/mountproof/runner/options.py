"""The options that say how cases are run, as opposed to what they do."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class RunOptions:
    log_level: str = "DEBUG"
    """The log level of the Nomad agents."""
    time_scale: float = 1.0
    """Every deadline is multiplied by this."""
    expect_fixed: tuple[str, ...] = ()
    show_log: Callable[[str], None] | None = None
    """If given, this is called with each line of each case's `harness.log`, prefixed with the case's folder."""
