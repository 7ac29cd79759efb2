"""Tell a file's format from its start, to read it or to refuse it by name."""

import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from conjucheck.base.errors import InputError
from conjucheck.files.paths import damaged

NPY = b"\x93NUMPY"
HDF5 = b"\x89HDF"
PARQUET = b"PAR1"
ZIP = b"PK\x03\x04"
OLD_EXCEL = b"\xd0\xcf\x11\xe0"

_KINDS = {
    NPY: "a NumPy array",
    HDF5: "an HDF5 or netCDF-4 file",
    PARQUET: "a Parquet file",
    ZIP: "a zip archive",
    b"CDF\x01": "a netCDF-3 file",
    b"CDF\x02": "a netCDF-3 file",
    b"ARROW1": "an Arrow or Feather file",
    b"\x1f\x8b": "compressed by gzip, as are .gz files and R's .rds and .RData",
    b"BZh9": "compressed by bzip2",
    b"\xfd7zXZ": "compressed by xz",
    b"\x28\xb5\x2f\xfd": "compressed by Zstandard",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"RDX2\n": "an R workspace",
    b"RDX3\n": "an R workspace",
    b"X\n\x00\x00": "an R object",
    b"MATLAB 5": "a MATLAB file",
    b"MATLAB 7": "a MATLAB file",
    b"HDF5-bas": "a JLD2 file",
    b"SQLite f": "an SQLite database",
    b"SIMPLE  ": "a FITS file",
    b"$FL2": "an SPSS file",
    b"<stata_d": "a Stata file",
    b"<!DOCTYP": "an HTML or XML document",
    b"<?xml ": "an XML document",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x80": "a Python pickle, which could run code",
}

_ITEM = r'\s*("[^"]*"|-?\d[\d.eE+-]*+|null|true|false|NaN|-?Infinity)\s*'
# Labels such as [0,10) and R's [[1]] start like lists, but do not go on like them.
_JSON = re.compile(
    rf"""[\s\[]*\{{\s*(\}}|"[^"]*("\s*:|\Z))               # an object, perhaps within lists
    |[\s\[]*\[({_ITEM},){{3}}                             # a long list
    |[\s\[]*\[({_ITEM},?){{0,3}}[\s\]]*\Z                 # a short one that ends the text
    |[\s\[]*\[({_ITEM},?){{0,3}}\]+\s*\n\[                # or stands above another
    |\s*\[[\s\[]*\[({_ITEM},?){{0,3}}[\s\]]*,\s*\[        # or beside another, within a list
    """,
    re.VERBOSE,
)


def signature(path: Path) -> bytes:
    """Return the first bytes of a file, which tell its format whatever its name."""
    # Files are read more than once, which a pipe does not allow.
    if path.exists() and not path.is_file():
        raise InputError("This is a folder or a pipe. Name a file.")
    with path.open("rb") as stream:
        start = stream.read(8)
    if not start:
        raise InputError("The file is empty.")
    return start


def describe(start: bytes) -> str | None:
    """Say what a file that begins so is, or return None if it may be a table."""
    return next((kind for magic, kind in _KINDS.items() if start.startswith(magic)), None)


def zip_members(path: Path) -> dict[str, int]:
    """Return the size of each file in a zip archive, without those that macOS adds."""
    try:
        with ZipFile(path) as archive:
            files = [each for each in archive.infolist() if not each.is_dir()]
    except (BadZipFile, NotImplementedError, UnicodeError) as error:
        raise damaged("workbook or zip archive") from error
    return {each.filename: each.file_size for each in files if "__MACOSX" not in each.filename}


def is_workbook(path: Path) -> bool:
    """Tell a spreadsheet from text, and from other zip archives."""
    start = signature(path)
    if not start.startswith(ZIP):
        return start.startswith(OLD_EXCEL)
    members = zip_members(path)
    return any(name.startswith("xl/") or name == "content.xml" for name in members)


def is_json(head: Sequence[str]) -> bool:
    """Tell JSON from a table by its first lines."""
    return bool(_JSON.match("".join(line[:1000] for line in head)))
