"""The factors of a unit, and a small set of units that has each pair of their values."""

from collections.abc import Callable
from typing import NamedTuple, get_args

import covertable

from mountproof.scenario.vocabulary import Access, Attachment, HostAccess, Layout

SEED = "mountproof"
CSI, HOST = get_args(Layout), ("mkdir", "fake", "registered")


class Unit(NamedTuple):
    layout: str
    access: str
    attachment: str
    options: str
    namespace: str
    operation: str
    fault: str


FACTORS = {
    "layout": [*CSI, *HOST],
    "access": list(dict.fromkeys([*get_args(Access), *get_args(HostAccess)])),
    "attachment": list(get_args(Attachment)),
    "options": ["plain", "read-only", "per-alloc", "of-the-job"],
    "namespace": ["default", "team", "namesake"],
    "operation": ["second-writer", "second-reader", "scale", "restart", "expand", "snapshot", "register", "delete"],
    "fault": [
        "none",
        "retried-attach",
        "failed-create",
        "failed-stage",
        "failed-publish",
        "failed-detach",
        "failed-delete",
    ],
}


_NEEDS_OF_FAULTS = {
    "none": (*CSI, *HOST),
    **dict.fromkeys(("failed-create", "failed-delete"), ("monolith", "split", "fake")),
    **dict.fromkeys(("retried-attach", "failed-detach"), ("monolith", "split")),
    **dict.fromkeys(("failed-stage", "failed-publish"), CSI),
}
_NEEDS_OF_OPERATIONS = {
    "expand": (*CSI, "fake"),
    "snapshot": CSI,
    "register": (*CSI, "registered"),
}

RULES: list[Callable[..., bool]] = [
    lambda layout, access: access in get_args(HostAccess if layout in HOST else Access),
    lambda layout, attachment: layout in CSI or attachment == "file-system",
    lambda layout, fault: layout in _NEEDS_OF_FAULTS[fault],
    lambda layout, operation: layout in _NEEDS_OF_OPERATIONS.get(operation, (layout,)),
    # A host volume has no mount options, and one for each allocation would meet 28198.
    lambda layout, options: layout in CSI or options in ("plain", "read-only"),
    # A client has one host volume of a name, and a job that writes can't ask for a mode that only reads.
    lambda layout, namespace: layout in CSI or namespace != "namesake",
    lambda access, operation: "reader" not in access or operation != "second-writer",
    # Every release would meet second-reader-placed.
    lambda layout, access, operation: layout in HOST or "multi" in access or operation != "second-reader",
    lambda access, options, operation: (
        (access, options, operation) != ("single-node-writer", "read-only", "second-writer")
    ),
    lambda attachment, options: attachment == "file-system" or options != "of-the-job",
]
"""Each takes the factors that it is about, and says whether their values can go together."""


def factors_of(rule: Callable[..., bool]) -> tuple[str, ...]:
    return rule.__code__.co_varnames[: rule.__code__.co_argcount]


def units() -> list[Unit]:
    constraints = [
        {
            "operator": "fn",
            "requires": list(factors_of(rule)),
            "evaluate": lambda row, rule=rule: rule(*(row[each] for each in factors_of(rule))),
        }
        for rule in RULES
    ]
    return [Unit(**row) for row in covertable.make(FACTORS, salt=SEED, constraints=constraints)]
