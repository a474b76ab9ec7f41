"""Splits the answers to pipelined HTTP requests, which `http.client` does not send."""

import re

from mountproof.history.views import Sample

_STATUS = re.compile(rb"HTTP/1\.[01] (\d{3})")
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)")
_CHUNK = re.compile(rb"([0-9a-fA-F]+)\r\n")


def split_responses(data: bytes, count: int) -> list[Sample]:
    """Raises `ValueError` unless that many are there, each of them whole."""
    answers: list[Sample] = []
    at = 0
    for _ in range(count):
        status, end = _STATUS.match(data, at), data.find(b"\r\n\r\n", at)
        if not status or end < 0:
            raise ValueError(f"the connection ended after {len(answers)} of {count} answers")
        head, at = data[at:end].lower(), end + 4
        if b"\r\ntransfer-encoding: chunked" in head:
            body, at = _chunks(data, at)
        elif (length := _LENGTH.search(head)) and (end := at + int(length[1])) <= len(data):
            body, at = data[at:end], end
        else:
            raise ValueError("an answer is cut off")
        answers.append(Sample(status=int(status[1]), text=body.decode(errors="replace")))
    return answers


def _chunks(data: bytes, at: int) -> tuple[bytes, int]:
    chunks = []
    while size := _CHUNK.match(data, at):
        end = size.end() + int(size[1], 16)
        if not data.startswith(b"\r\n", end):
            break
        chunks.append(data[size.end() : end])
        at = end + 2
        if not chunks[-1]:
            return b"".join(chunks), at
    raise ValueError("an answer is cut off")
