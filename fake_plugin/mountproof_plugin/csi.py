"""The messages of csi.proto. They are made from its descriptor at run time, so no protobuf version is pinned."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2, wrappers_pb2
from google.protobuf.descriptor import Descriptor, FieldDescriptor, FileDescriptor
from google.protobuf.message import Message

from mountproof_plugin.names import Fields as Fields

Request = Any
"""A message whose class is made at run time, so that a type checker can't know its fields."""


@dataclass(frozen=True)
class Rpc:
    service: str
    name: str
    request: type[Message]
    response: type[Message]


def _load() -> FileDescriptor:
    pool = descriptor_pool.DescriptorPool()
    for imported in (timestamp_pb2, wrappers_pb2):
        pool.AddSerializedFile(imported.DESCRIPTOR.serialized_pb)
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(Path(__file__).with_name("csi.binpb").read_bytes()).file
    pool.AddSerializedFile(file.SerializeToString())
    return pool.FindFileByName(file.name)


def _classes(messages: Iterable[Descriptor]) -> dict[str, type[Message]]:
    classes = {}
    for message in messages:
        classes[message.full_name] = message_factory.GetMessageClass(message)
        classes |= _classes(field.message_type for field in message.fields if field.message_type)
    return classes


_FILE = _load()
# The classes of inner messages are kept too: protobuf 4 crashes once they have been collected as garbage.
_CLASSES = _classes(_FILE.message_types_by_name.values())

RPCS = {
    f"/{service.full_name}/{method.name}": Rpc(
        service.name, method.name, _CLASSES[method.input_type.full_name], _CLASSES[method.output_type.full_name]
    )
    for service in _FILE.services_by_name.values()
    for method in service.methods
}
"""Every call by its gRPC path, such as `/csi.v1.Node/NodeStageVolume`."""


def describe(message: Message) -> Fields:
    """Return the fields that are set, with enums by name and the values of secrets redacted.

    protobuf's own JSON is not used, because it writes 64-bit numbers as text.
    """
    return {
        field.name: dict.fromkeys(sorted(value), "<redacted>") if field.name == "secrets" else _plain(field, value)
        for field, value in message.ListFields()
    }


def _plain(field: FieldDescriptor, value: Any) -> Any:
    if isinstance(value, Message):
        return describe(value)
    if isinstance(value, Mapping):
        return dict(sorted(value.items()))
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_plain(field, item) for item in value]
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return value
