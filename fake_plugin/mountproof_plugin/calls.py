"""Journals a call and injects its faults. It knows nothing of what serves the call, or of how the call came."""

import os
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from mountproof_plugin.errors import CallFailed
from mountproof_plugin.faults import Fault, Faults
from mountproof_plugin.journal import Journal
from mountproof_plugin.names import Fields

Response = TypeVar("Response")


class _Injected(CallFailed):
    """The error came from a fault."""


class Calls:
    def __init__(self, store: Path, node: str, plugin_type: str) -> None:
        self.journal = Journal(store)
        self._faults = Faults(store)
        self._node = node
        self._type = plugin_type

    def announce(self) -> None:
        """Record in the journal that this process now serves the node. Call this before accepting any call."""
        self.journal.record("serving", node=self._node, type=self._type, pid=os.getpid())

    def serve(
        self,
        rpc: str,
        request: Fields,
        behaviour: Callable[[], Response],
        describe: Callable[[Response], Fields],
        **found: object,
    ) -> Response:
        """Return the response, or raise `CallFailed`. `found` goes into the journal with the start of the call."""
        call = os.urandom(8).hex()
        self.journal.record("start", call=call, node=self._node, type=self._type, rpc=rpc, request=request, **found)
        try:
            faults = self._faults.faults_for(rpc, request, self._node)
            if faults:
                self.journal.record("faulted", call=call, faults=[str(fault.id) for fault in faults])
            self._inject(call, [fault for fault in faults if not fault.after])
            response = behaviour()
            if not all(fault.ready for fault in faults):
                cast(Any, response).ready.value = False
        except CallFailed as error:
            failure = error
        except Exception as error:
            traceback.print_exc()
            failure = CallFailed("INTERNAL", f"{type(error).__name__}: {error}")
        else:
            late = [fault for fault in faults if fault.after]
            outcome = {"code": "OK", "message": "", "response": describe(response), "injected": False}
            self.journal.record("end", call=call, **outcome, **({"withheld": True} if late else {}))
            if late:
                self._withhold_answer(call, late)
            return response
        injected = isinstance(failure, _Injected)
        self.journal.record("end", call=call, code=failure.code, message=str(failure), response={}, injected=injected)
        raise failure

    def _withhold_answer(self, call: str, faults: list[Fault]) -> None:
        """Apply faults to the answer of a call that has taken effect."""
        try:
            self._inject(call, faults)
        except CallFailed as failure:
            self.journal.record("answered", call=call, code=failure.code, message=str(failure), injected=True)
            raise
        self.journal.record("answered", call=call, code="OK", message="", injected=False)

    def _inject(self, call: str, faults: list[Fault]) -> None:
        # A caller that gives up changes nothing here: slow storage also finishes what it was asked to do.
        for fault in faults:
            if fault.delay:
                time.sleep(fault.delay)
            if fault.hold:
                self.journal.record("held", call=call, gate=fault.hold)
                self._faults.wait_until_lifted(fault)
                self.journal.record("resumed", call=call)
        for fault in faults:
            if fault.error:
                raise _Injected(fault.error, f"injected by fault {fault.id}")
