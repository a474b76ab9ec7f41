"""How cases are run, as opposed to what they do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RunOptions:
    log_level: str = "DEBUG"
    time_scale: float = 1.0
    """Multiplies every deadline."""
    expect_fixed: tuple[str, ...] = ()
