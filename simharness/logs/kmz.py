"""The KML inside a KMZ."""

import zipfile
import zlib
from dataclasses import replace
from io import BytesIO

from simharness.errors import InputError
from simharness.logs.source import MAX_BYTES, MAX_EXPANSION, Source

_MAGIC = b"PK\x03\x04"
_FREE_BYTES = 2**20  # so small a file may shrink by any factor


def is_kmz(source: Source) -> bool:
    """A zip file names its members at their starts, and again at its end."""
    return source.data.startswith(_MAGIC) and b".kml" in (source.data[: 2**10] + source.data[-(2**18) :]).lower()


def unpacked(source: Source) -> Source:
    """The main document, which is the first KML at the top level."""
    try:
        with zipfile.ZipFile(BytesIO(source.data)) as archive:
            members = [member for member in archive.infolist() if member.filename.lower().endswith(".kml")]
            main = min(members, key=lambda member: member.filename.count("/"))
            # zipfile unpacks the other methods without a bound.
            if main.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or main.flag_bits & 1:
                problem = "is encrypted or not packed as a KMZ should be. Unpack it first"
            elif main.file_size > min(_FREE_BYTES + MAX_EXPANSION * len(source.data), MAX_BYTES):
                problem = f"unpacks to {main.file_size:,} bytes, unlike a flight log. If you trust it, unpack it first"
            else:
                with archive.open(main) as file:
                    return replace(source, data=file.read(main.file_size))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError):
        problem = "is a damaged or cut-off KMZ. Copy it again"
    raise InputError(f"{source.path} {problem}.")
