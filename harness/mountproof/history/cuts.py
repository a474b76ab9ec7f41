"""Notices that lines are missing from the middle of a history, which would otherwise be judged as if it were whole."""

from mountproof.history.records import CaseBegan, CaseEnded, Observation, PluginEvent, Record, StepBegan


class CutDetector:
    """Takes a history's records in order.

    The last record counts the others, and that count decides. A history that an early release wrote has no count, and
    is held to what every whole history has. That also tells where the cut is.
    """

    def __init__(self, case: CaseBegan) -> None:
        self._planned_steps = len(case.plan.steps)
        self._count = 1
        self._step: StepBegan | None = None
        self._number = 0
        self._observed = False
        self._calls: set[str] = set()
        self._first_sign: tuple[int, str] | None = None

    def take(self, record: Record, line: int) -> tuple[int, str] | None:
        """At the last record of a history that is not whole, return the first line that shows it, and what it shows."""
        if self._first_sign is None and (sign := self._sign(record)):
            self._first_sign = (line, sign)
        if isinstance(record, CaseEnded) and record.records != self._count:
            return self._first_sign
        self._count += 1
        match record:
            case StepBegan(planned=planned):
                self._step, self._observed = record, False
                self._number = (planned and planned.number) or self._number
            case Observation():
                self._observed = True
            case PluginEvent(event="start"):
                self._calls.add(record.call)
        return None

    def _sign(self, record: Record) -> str | None:
        match record:
            case StepBegan(planned=planned):
                if planned and not self._step:
                    return "the start of the cluster is not recorded"
                if planned and planned.number not in (None, self._number + 1):
                    return f"step {planned.number} stands where step {self._number + 1} should"
                if self._step and not self._step.by_hand and not self._observed:
                    return "the step before this one has no observation"
            case PluginEvent(event="end") if record.call not in self._calls:
                return "a call ends that never started"
            case CaseEnded(records=int(count)):
                if count != self._count:
                    return f"the case wrote {count} records before this one, and there are {self._count}"
            case CaseEnded(outcome="finished", reason=None):
                if self._number < self._planned_steps:
                    return f"the case finished, but step {self._number + 1} is not recorded"
                if not self._step or self._step.planned or not self._observed:
                    return "the case finished, but its last observation is not recorded"
        return None
