"""The options that say how cases are run, as opposed to what they do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mountproof.nomad import layout


@dataclass(frozen=True)
class RunOptions:
    log_level: str = "DEBUG"
    """The log level of the Nomad agents."""
    time_scale: float = 1.0
    """Every deadline is multiplied by this."""
    expect_fixed: tuple[str, ...] = ()
    show_log: Callable[[str], None] | None = None
    """If given, this is called with each line of each case's `harness.log`, prefixed with the case's folder."""
    coverage: Path | None = None
    """If given, the counters of Go's coverage instrumentation are collected in this folder."""
    recover: bool = False
    """Whether a case in which something gets stuck is run again, to try an operator's remedies."""

    @property
    def nomad_environment(self) -> dict[str, str]:
        """The variables that each agent and each `nomad` command gets because of these options."""
        return {"GOCOVERDIR": layout.COVERAGE} if self.coverage else {}
