import re
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

import mountproof_plugin
from mountproof.releases import Releases

FOLDER = Path(mountproof_plugin.__file__).parent


def load(path):
    (file,) = FileDescriptorSet.FromString(path.read_bytes()).file
    return file


def facts(file):
    """All that the wire format and the journal depend on, by full name."""
    found = {}

    def visit(scope, message):
        name = f"{scope}.{message.name}"
        found[name] = "message"
        for field in message.field:
            oneof = message.oneof_decl[field.oneof_index].name if field.HasField("oneof_index") else None
            found[f"{name}.{field.name}"] = (field.number, field.type, field.label, field.type_name, oneof)
        for enum in message.enum_type:
            found.update({f"{name}.{enum.name}.{value.name}": value.number for value in enum.value})
        for nested in message.nested_type:
            visit(name, nested)

    for message in file.message_type:
        visit(file.package, message)
    for service in file.service:
        for method in service.method:
            found[f"{file.package}.{service.name}/{method.name}"] = (method.input_type, method.output_type)
    return found


def differences(ours, theirs):
    reference = facts(theirs)
    return sorted(name for name, fact in facts(ours).items() if reference.get(name) != fact)


def embedded_in(binary):
    """The specification's descriptor, which Go's generated code holds either gzipped or raw."""
    content = binary.read_bytes()
    opening = re.compile(rb"\n.(?:github\.com/container-storage-interface/spec/)?csi\.proto\x12\x06csi\.v1", re.DOTALL)
    if raw := opening.search(content):
        end = content.index(b"b\x06proto3", raw.start()) + len(b"b\x06proto3")
        return FileDescriptorProto.FromString(content[raw.start() : end])
    for packed in re.finditer(rb"\x1f\x8b\x08\x00\x00\x00\x00\x00", content):
        try:
            unpacked = zlib.decompressobj(31).decompress(content[packed.start() : packed.start() + 65536])
        except zlib.error:
            continue
        if opening.match(unpacked):
            return FileDescriptorProto.FromString(unpacked)
    raise AssertionError(f"{binary} has no CSI descriptor")


def test_the_descriptor_is_up_to_date(tmp_path):
    output = tmp_path / "csi.binpb"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{FOLDER}", f"--descriptor_set_out={output}", "csi.proto"]
    subprocess.run(protoc, check=True)
    assert facts(load(output)) == facts(load(FOLDER / "csi.binpb"))


def test_a_wrong_field_number_is_a_difference():
    wrong = load(FOLDER / "csi.binpb")
    wrong.message_type[0].field[0].number = 9
    assert differences(wrong, load(FOLDER / "csi.binpb")) == ["csi.v1.CapacityRange.required_bytes"]


@pytest.mark.downloads
@pytest.mark.parametrize("version", ["1.7.7", "1.11.3"])
def test_every_name_and_number_is_as_in_nomad(version):
    theirs = embedded_in(Releases(source="conda-forge").resolve(version).path)
    assert differences(load(FOLDER / "csi.binpb"), theirs) == []
