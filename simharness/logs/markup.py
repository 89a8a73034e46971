"""XML as a tree, with nothing expanded or fetched, and the numbers and times in it."""

import codecs
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers import expat

import numpy as np

from recognizers.contract import Floats
from simharness.errors import InputError
from simharness.logs.samples import check_document_size
from simharness.logs.source import Source

_OPENING_BYTES = 2**16
_MOST_DEPTH = 100
_LONGEST_NAMESPACE = 200
_PADDING = b"\0 \t\r\n"
_ENDED_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


class Document(NamedTuple):
    root: Element
    cut_off: bool


class _Opening(Exception):  # noqa: N818
    """Stops the parser at the root's name, before any definition takes effect."""

    def __init__(self, name: str, defines: bool) -> None:
        self.name, self.defines = name, defines


class _Builder(TreeBuilder):
    def start_ns(self, prefix: str, uri: str) -> None:
        if len(uri) > _LONGEST_NAMESPACE:  # every tag gets a copy, so a long one is a bomb
            error = ParseError(f"the name of a namespace is {len(uri)} characters long")
            error.code = 0
            raise error


def root_name(source: Source) -> str:
    """Without its prefix. Empty if the file is not XML."""
    return _opening(source).name.rpartition(":")[2].lower()


def parse(source: Source) -> Document:
    if _opening(source).defines:
        raise InputError(f"{source.path} defines XML entities in a DOCTYPE, which no flight log needs. Delete that.")
    data = _trimmed(source.data)
    check_document_size(source, data, b"<=")
    builder = _Builder()
    holder = builder.start("", {})  # gives a way into the tree while it grows
    parser = XMLParser(target=builder)
    try:
        start = 0
        while start < len(data):  # pieces double, since expat reads an unfinished token again with each
            end = 2 * start + _OPENING_BYTES
            parser.feed(data[start:end])
            _check_depth(source, holder)
            start = end
        parser.close()
    except ParseError as error:
        if error.code not in _ENDED_EARLY or not len(holder):
            raise InputError(f"{source.path} is damaged XML: {error}. Export or copy it again.") from None
        return Document(holder[0], cut_off=True)
    return Document(holder[0], cut_off=False)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def numbers(source: Source, texts: Sequence[str | None], what: str) -> Floats:
    """NaN where there is no text."""
    return _converted(source, texts, float, f"as {what}, which is not a number")


def times_s(source: Source, texts: Sequence[str | None]) -> Floats:
    """Seconds since 1970. A time without a zone is UTC."""
    return _converted(source, texts, _seconds, "as a time, which is not of the form 2024-05-23T14:03:07Z")


def _seconds(text: str) -> float:
    time = datetime.fromisoformat(text.strip())
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def _converted(source: Source, texts: Sequence[str | None], convert: Callable[[str], float], problem: str) -> Floats:
    values = []
    for text in texts:
        try:
            values.append(convert(text) if text and not text.isspace() else np.nan)
        except ValueError:
            raise InputError(f"{source.path}, point {len(values) + 1} has {text!r:.60} {problem}.") from None
    return np.array(values, dtype=np.float64)


def _trimmed(data: bytes) -> bytes:
    return data if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else data.strip(_PADDING)


def _opening(source: Source) -> _Opening:
    def doctype(name: str, system: str | None, public: str | None, has_definitions: bool) -> None:
        if has_definitions:
            raise _Opening(name, defines=True)

    def element(name: str, attributes: object) -> None:
        raise _Opening(name, defines=False)

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler, parser.StartElementHandler = doctype, element
    try:
        with suppress(expat.ExpatError, LookupError, ValueError):  # the last two for an unknown encoding
            parser.Parse(_trimmed(source.data[:_OPENING_BYTES]))
    except _Opening as opening:
        return opening
    return _Opening("", defines=False)


def _check_depth(source: Source, element: Element) -> None:
    for _ in range(_MOST_DEPTH):
        if not len(element):
            return
        element = element[-1]
    raise InputError(f"{source.path} nests its XML over {_MOST_DEPTH} deep, which is unlike a flight log.")
