"""Puts off the import of a module until something in it is used.

`importlib.util.LazyLoader` won't do: an `import` statement asks for the module's `__spec__`, which loads it.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _DeferredModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


def defer(*modules: str) -> None:
    for name in modules:
        sys.modules.setdefault(name, _DeferredModule(name))
