"""Reads files in any usual encoding, and writes them without ever losing one."""

import codecs
import itertools
import os
import secrets
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bj_env.errors import FileError
from bj_env.limits import MEGABYTE

StrPath = str | os.PathLike[str]

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def explained(verb: str, path: StrPath) -> Iterator[None]:
    """Turn the system's refusal to `verb` a file into one of our errors."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"Cannot {verb} {path}: {error.strerror or error}.") from error


def exists(path: StrPath) -> bool:
    """Like `Path.exists`, but false for names that no file can have."""
    return os.path.exists(path)  # noqa: PTH110


def check_size(path: StrPath, size: int, limit: int) -> None:
    if size > limit:
        raise FileError(f"{path} is larger than {limit // MEGABYTE:,} MB, the limit for its kind.")


def read_bytes(path: StrPath, limit: int) -> bytes:
    with explained("read", path), Path(path).open("rb") as file:
        check_size(path, os.fstat(file.fileno()).st_size, limit)
        data = file.read(limit + 1)  # a pipe or a device has no size to check beforehand
    check_size(path, len(data), limit)
    return data


def read_text(path: StrPath, limit: int, *, may_be_torn: bool = False) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, with plain line ends.

    A file that `may_be_torn` may end in the zeros that a power cut leaves.
    """
    data = read_bytes(path, limit)
    if data.startswith(_WORKBOOK_MARKS):
        raise FileError(f"{path} is a workbook or an archive, not text. Save it as CSV.")
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in (text.rstrip("\0") if may_be_torn else text):
        raise FileError(f"{path} is not a text file. Save it as UTF-8 text.")
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if data[1:2] == b"\0":
        return "utf-16-le"
    return "utf-16-be" if data[:1] == b"\0" else "utf-8"


def check_writable(path: StrPath, *, overwrite: bool) -> None:
    """Fail now, not after a long run, if `path` cannot or may not be written."""
    target = Path(path)
    with explained("write", path):
        if target.is_dir():
            raise FileError(f"{path} is a folder. Name a file to write.")
        if target.exists() and not overwrite:
            raise FileError(
                f"{path} already exists. Choose another name, or replace it: --force "
                "(in Python, overwrite=True)."
            )
        if target.exists() and not target.is_file():
            raise FileError(f"{path} is not an ordinary file. Name a file to write.")
        if not target.parent.is_dir():
            raise FileError(f"Cannot write {path}: there is no folder {target.parent}.")
        tempfile.TemporaryFile(dir=target.parent).close()


def check_distinct(*outputs: StrPath | None, inputs: Iterable[StrPath] = ()) -> None:
    """Fail if one of a command's outputs would land on another, or on a file that it reads."""
    named = [output for output in outputs if output]
    for one, other in itertools.permutations(named, 2):
        if _is_same_file(one, other):
            raise FileError(
                f"Two outputs have the same name or are one file: {one} and {other}. "
                "Give each a file of its own."
            )
        if any(_is_same_file(one, folder) for folder in Path(os.path.realpath(other)).parents):
            raise FileError(f"{one} is the folder for {other}. Name a file to write.")
    for output, read in itertools.product(named, inputs):
        if exists(read) and _is_same_file(output, read):
            raise FileError(f"{output} is also an input, and would be lost. Choose another name.")


def _is_same_file(one: StrPath, other: StrPath) -> bool:
    if exists(one) and exists(other):
        return Path(one).samefile(other)
    names = (os.path.realpath(path) for path in (one, other))
    # Disks on Windows and macOS ignore case.
    return len({name if sys.platform == "linux" else name.casefold() for name in names}) == 1


def write_atomically(path: StrPath, content: bytes | str, *, overwrite: bool) -> None:
    """Write all of `content` or nothing: an old file stays whole until the new one is."""
    check_writable(path, overwrite=overwrite)
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    with explained("write", path):
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def append_together(additions: dict[Path, bytes]) -> None:
    """Append to each file, or to none: a full disk or Ctrl-C takes back what was half written."""
    sizes: dict[Path, int] = {}
    try:
        for path, content in additions.items():
            with explained("write", path), path.open("ab") as file:
                sizes[path] = file.tell()
                file.write(content)
    except BaseException:
        for path, size in sizes.items():
            if path.is_file():
                os.truncate(path, size)
        raise
