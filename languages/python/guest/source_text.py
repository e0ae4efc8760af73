"""Reads a source file as Python does, in whichever encoding and with whichever line ends it has."""

from __future__ import annotations

import io
import re
import tokenize

BARE_RETURN = re.compile(rb"\r(?!\n)")


def read_source(path: str) -> tuple[bytes, str]:
    """Returns a file's bytes and their encoding. Each bare CR becomes LF, which moves no offset."""
    with open(path, "rb") as file:
        text = BARE_RETURN.sub(b"\n", file.read())
    encoding, _ = tokenize.detect_encoding(io.BytesIO(text).readline)
    return text, "utf-8" if encoding == "utf-8-sig" else encoding
