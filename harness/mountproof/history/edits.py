"""Works out the edits that turn one record into another, and applies them.

Both work on the records themselves and not on their JSON, so whatever did not change is neither copied nor parsed.
"""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal

from pydantic import BaseModel

Path = tuple[int | str, ...]
Edit = tuple[Literal["set"], Path, Any] | tuple[Literal["remove"], Path] | tuple[Literal["insert"], Path, int, Any]
"""`insert` names the position at which the new item stands, since the order of a mapping's keys is kept too."""


def edits_between(old: Any, new: Any, path: Path = ()) -> Iterator[Edit]:
    if old is new or (old == new and not (isinstance(old, dict) and list(old) != list(new))):
        return
    if isinstance(old, BaseModel) and type(old) is type(new):
        for name, value in vars(new).items():
            yield from edits_between(getattr(old, name), value, (*path, name))
    elif isinstance(old, dict) and isinstance(new, dict):
        yield from _of_items(list(old), list(new), old, new, path)
    elif isinstance(old, tuple) and isinstance(new, tuple):
        yield from _of_items([*map(_identity, old)], [*map(_identity, new)], old, new, path)
    else:
        yield "set", path, new


def _identity(item: object) -> object:
    """The first field of a view says which allocation, mount or task it is."""
    return next(iter(vars(item).values())) if isinstance(item, BaseModel) else item


def _of_items(before: Sequence[Any], after: Sequence[Any], old: Any, new: Any, path: Path) -> Iterator[Edit]:
    is_mapping = isinstance(old, dict)
    kept: dict[int, int] = {}
    same = [("equal", 0, len(before), 0, len(after))] if before == after else None
    for tag, *ends in same or SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        # An item that takes another's place, as the next task of a job does, has most of its content.
        if tag == "equal" or (tag == "replace" and not is_mapping):
            kept.update(zip(range(*ends[2:]), range(*ends[:2]), strict=False))
    for index in sorted(set(range(len(before))) - set(kept.values()), reverse=True):
        yield "remove", (*path, before[index] if is_mapping else index)
    for index, identity in enumerate(after):
        key = identity if is_mapping else index
        if index in kept:
            yield from edits_between(old[key if is_mapping else kept[index]], new[key], (*path, key))
        else:
            yield "insert", (*path, key), index, new[key]


def edited(record: BaseModel, edits: Iterable[Edit]) -> dict[str, Any]:
    """Return the data of the new record. An edit that does not fit raises `LookupError` or `TypeError`."""
    root = dict(vars(record))
    copies: dict[int, Any] = {}
    for edit in edits:
        parent: Any = root
        for key in edit[1][:-1]:
            if id(parent[key]) not in copies:
                parent[key] = _copy(parent[key])
                copies[id(parent[key])] = parent[key]
            parent = parent[key]
        key = edit[1][-1]
        if edit[0] == "set":
            parent[key] = edit[2]
        elif edit[0] == "remove":
            del parent[key]
        elif isinstance(parent, list):
            parent.insert(edit[2], edit[3])
        else:
            later = {each: parent.pop(each) for each in list(parent)[edit[2] :]}
            parent |= {key: edit[3], **later}
    return root


def _copy(value: Any) -> Any:
    if isinstance(value, BaseModel | dict):
        return dict(vars(value) if isinstance(value, BaseModel) else value)
    return list(value)
