"""Reads inputs and their weights as memfleet does, except that paths may be URLs."""

import codecs
import os
import re
import sys
from collections.abc import Iterator

from .errors import JobError
from .options import Input
from .storage import Place

# What spreadsheets put between columns.
_SEPARATOR = re.compile(r"[,;\t][,;\t ]*")


def parse_weighted(text: str) -> Input:
    """Reads `WEIGHT,PATH`."""
    weight, *rest = map(_unquoted, _SEPARATOR.split(text, maxsplit=1))
    url = "".join(rest)
    if not (weight.isdecimal() and 0 < int(weight) < 1 << 64 and url):
        raise ValueError("expected WEIGHT,PATH with a positive integer weight")
    return Input(url, int(weight))


def read_input_list(url: str) -> Iterator[Input]:
    """Reads a `PATH` or `WEIGHT,PATH` from each line of a file, or of stdin for `-`."""
    content = sys.stdin.buffer.read() if url == "-" else Place.of(url).read()
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="surrogateescape")
    for number, padded in enumerate(re.split(r"\r\n?|\n", text), start=1):
        line = padded.strip(" \t,;")
        if not line or line.startswith("#"):
            continue
        # A separator is part of the path after a URL's scheme, or if there is such a file.
        whole, first = _unquoted(line), _SEPARATOR.split(line)[0]
        is_plain = first == line or "://" in first or os.path.exists(whole)
        try:
            yield Input(whole) if is_plain else parse_weighted(line)
        except ValueError as error:
            raise JobError(f"{url}:{number}: {error}") from None


def _unquoted(text: str) -> str:
    """Spreadsheets and file managers put quotes around paths."""
    text = text.strip(" \t")
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
