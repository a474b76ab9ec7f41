"""A job specification that is being put together, and its text in HCL."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mountproof.nomad.hcl import literal


@dataclass
class Block:
    kind: str
    label: str | None = None
    values: dict[str, Any] = field(default_factory=dict)
    """An attribute whose value is None is not written."""
    blocks: list["Block"] = field(default_factory=list)

    def all(self, kind: str) -> list["Block"]:
        return [block for block in self.blocks if block.kind == kind]

    def walk(self) -> Iterator["Block"]:
        yield self
        for block in self.blocks:
            yield from block.walk()

    def text(self, indent: str = "") -> str:
        values = {key: value for key, value in self.values.items() if value is not None}
        width, inner = max(map(len, values), default=0), f"{indent}  "
        attributes = "".join(f"{inner}{key:{width}} = {literal(value)}\n" for key, value in values.items())
        body = "\n".join(filter(None, [attributes, *(block.text(inner) for block in self.blocks)]))
        head = indent + self.kind + ("" if self.label is None else f" {literal(self.label)}")
        return f"{head} {{\n{body}{indent}}}\n" if body else f"{head} {{}}\n"
