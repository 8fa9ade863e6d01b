"""Reads text files as people save them, and writes files without ever losing one."""

import csv
import io
import itertools
import os
import re
import secrets
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import charset_normalizer

from bj_env.errors import FileError
from bj_env.limits import MEGABYTE
from bj_env.text.safe import quoted

StrPath = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_TAIL_BYTES = 1 << 24  # more than one write, all of which a power cut may turn into zeros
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
    # Tables of short codes look like noise to the library, so it is told to put up with much.
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    text = str(found)
    if found is None or "\0" in (text.rstrip("\0") if may_be_torn else text):
        raise FileError(f"{path} is not a text file. Save it as UTF-8 text.")
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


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


@contextmanager
def locked(lock_path: Path, refusal: str) -> Iterator[None]:
    """Keep other programs out, or refuse. The system frees the lock if this process is killed."""
    import filelock

    lock = filelock.FileLock(lock_path, timeout=0)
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


_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 50_000


def find_separator(text: str) -> str:
    """The separator that cuts the most lines into the same large number of cells, or a space."""
    sample = text[:_SAMPLE_CHARACTERS]

    def score(separator: str) -> int:
        try:
            widths = Counter(map(len, _reader(sample, separator)))
        except csv.Error:
            return 0
        return max(((width - 1) * lines for width, lines in widths.items()), default=0)

    best = max(_SEPARATORS, key=score)
    is_aligned = score(best) < len(re.findall(r"\w +\w", sample)) / 4
    return " " if is_aligned else best


def numbered_rows(text: str, separator: str, path: StrPath) -> Iterator[tuple[int, list[str]]]:
    """Each row's number, from 1 as in a spreadsheet, and its cells without padding."""
    number = 0
    try:
        for number, cells in enumerate(_reader(text, separator), 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise FileError(f"{path}, row {number + 1}: {error}. Check its quotes.") from None


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
