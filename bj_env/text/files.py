"""Reads text files as people save them, and writes files without ever losing one."""

import codecs
import io
import itertools
import json
import os
import secrets
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from bj_env.errors import FileError
from bj_env.limits import MEGABYTE
from bj_env.text.output import quoted

StrPath = str | os.PathLike[str]

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_TAIL_BYTES = 1 << 24  # more than one write, all of which a power cut may turn into zeros
_DRAFT_DIGITS = 16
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
    """A file's content. Raises `FileError` if it cannot be read, or has over `limit` bytes."""
    content = io.BytesIO()
    with explained("read", path), Path(path).open("rb") as file:
        check_size(path, os.fstat(file.fileno()).st_size, limit)
        while block := file.read(MEGABYTE):
            content.write(block)
            check_size(path, content.tell(), limit)  # a pipe has no size to check beforehand
    return content.getvalue()


def read_text(path: StrPath, limit: int, *, may_be_torn: bool = False) -> str:
    """A file's text, with plain line ends.

    Args:
        path: A file in UTF-8, in UTF-16 or UTF-32 with its byte order mark, or in Windows-1252.
        limit: The most bytes that it may have.
        may_be_torn: It may end within a character, or in the zeros that a power cut leaves.

    Raises:
        FileError: It cannot be read, is too large, or is not text.
    """
    data = read_bytes(path, limit)
    if data.startswith(_WORKBOOK_MARKS):
        raise FileError(f"{path} is a workbook or an archive, not text. Save it as CSV.")
    text = _decoded_with_torn_end(data) if may_be_torn else _decoded(data)
    if "\0" in (text.rstrip("\0") if may_be_torn else text):
        raise FileError(f"{path} is not a text file. Save it as UTF-8 text.")
    return text


def read_journal(path: StrPath, limit: int) -> Iterator[dict[str, Any]]:
    """The objects in a JSON Lines file that is only ever added to, less lines that a crash tore.

    Raises:
        FileError: It cannot be read, or has over `limit` bytes.
    """
    for line in _decoded_with_torn_end(read_bytes(path, limit)).split("\n"):
        try:
            record = json.loads(line.strip("\0"))
        except (ValueError, RecursionError):
            continue
        if isinstance(record, dict):
            yield record


def _decoded(data: bytes) -> str:
    from bs4 import UnicodeDammit  # slow to import

    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _decoded_with_torn_end(data: bytes) -> str:
    """Half a character in the last line must not make all the others look like Windows-1252."""
    if data.startswith(_WIDE_MARKS):  # a program saved it again, so it is whole
        return _decoded(data)
    end = data.rfind(b"\n") + 1
    return _decoded(data[:end]) + _decoded(data[end:])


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
        if is_same_file(one, other):
            raise FileError(
                f"Two outputs have the same name or are one file: {one} and {other}. "
                "Give each a file of its own."
            )
        if any(is_same_file(one, folder) for folder in Path(os.path.realpath(other)).parents):
            raise FileError(f"{one} is the folder for {other}. Name a file to write.")
    for output, read in itertools.product(named, inputs):
        if exists(read) and is_same_file(output, read):
            raise FileError(f"{output} is also an input, and would be lost. Choose another name.")


def is_same_file(one: StrPath, other: StrPath) -> bool:
    if exists(one) and exists(other):
        return Path(one).samefile(other)
    names = (os.path.realpath(path) for path in (one, other))
    # Disks on Windows and macOS ignore case.
    return len({name if sys.platform == "linux" else name.casefold() for name in names}) == 1


def write_atomically(path: StrPath, content: bytes | str, *, overwrite: bool) -> None:
    """Write all of `content` or nothing: an old file stays whole until the new one is."""
    check_writable(path, overwrite=overwrite)
    target = Path(path).resolve()
    draft = _draft_of(target)
    with explained("write", path):
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def link_atomically(path: Path, source: Path) -> None:
    """Make `path` a second name of the file `source`. An old file stays until then."""
    if is_same_file(path, source):
        return
    draft = _draft_of(path)
    with explained("write", path):
        try:
            draft.hardlink_to(source)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(_DRAFT_DIGITS // 2)}.tmp")


def drafts_in(folder: Path) -> list[Path]:
    """What writes that were killed have left there."""
    return list(folder.glob(f".{'[0-9a-f]' * _DRAFT_DIGITS}.tmp"))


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


@contextmanager
def locked(lock_path: Path, refusal: str, *, wait_seconds: float = 0) -> Iterator[None]:
    """Keep other programs out, or refuse. The system frees the lock if this process is killed."""
    import filelock

    lock = filelock.FileLock(lock_path, timeout=wait_seconds)
    with explained("write", lock_path.parent):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise FileError(refusal) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release instead
            lock_path.unlink()
        lock.release()


def tail_of(path: Path) -> str:
    """The end of a UTF-8 file that is only ever added to."""
    with explained("read", path), path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        return file.read().decode(errors="surrogateescape")


def split_torn(text: str, is_torn: Callable[[str], bool]) -> tuple[str, str]:
    """The whole lines, and a last one that a crash cut short. Only its format can tell that."""
    end = max(text.rfind("\n"), text.rfind("\r")) + 1
    return (text[:end], text[end:]) if text[end:] and is_torn(text[end:]) else (text, "")


def torn_note(path: StrPath, torn: str) -> str:
    return f"{path}: its last line was cut short, and is dropped: {quoted(torn)}."


def mend_end(path: Path, is_torn: Callable[[str], bool]) -> None:
    """Make a file fit to add lines to: drop a torn last line, or end a whole one."""
    whole, torn = split_torn(tail_of(path), is_torn)
    if torn:
        warnings.warn(torn_note(path, torn), stacklevel=1)
        with explained("write", path):
            os.truncate(path, path.stat().st_size - len(torn.encode(errors="surrogateescape")))
    elif whole and not whole.endswith(("\n", "\r")):
        append_together({path: b"\n"})
