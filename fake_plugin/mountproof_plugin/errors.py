"""The errors that stop the plugin or fail one call."""


class CannotStart(Exception):
    """Ends the process with a message and no traceback."""


class CallFailed(Exception):
    """Ends one call with a gRPC status, given by the name of its code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
