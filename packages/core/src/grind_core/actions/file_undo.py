"""Changing a file so that the change can be undone, and undoing it."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from grind_core.errors import GrindError
from grind_core.vault import Vault, trust
from grind_core.vault.file_changes import (
    FileChange,
    drop_change,
    file_changes,
    save_change,
    snapshot,
)

__all__ = [
    "LARGEST_FILE",
    "FileChange",
    "change_file",
    "content_of",
    "digest",
    "file_changes",
    "keep_file_change",
    "open_file",
    "undo_file_change",
]

LARGEST_FILE = 20_000_000


def change_file(
    db: Vault, path: Path, before: bytes | None, after: bytes, tool: str, conversation: str
) -> int:
    """The snapshot is saved first, so that a crash cannot leave a change without one."""
    change = save_change(db, path, before, digest(after), tool, conversation)
    try:
        _replace(path, after)
    except OSError as error:
        drop_change(db, change)
        raise GrindError(f"Cannot write {path}: {error.strerror}. It is unchanged.") from None
    return change


def undo_file_change(db: Vault, change_id: int) -> FileChange:
    """Put back what the file held, unless it has been changed since."""
    with db.write():
        change = _find(db, change_id)
        before, digest_after = snapshot(db, change.id)
        now = content_of(change.path)
        if now != before:
            if now is None or digest(now) != digest_after:
                raise GrindError(
                    f"{change.path} has changed since the companion wrote it, "
                    "so it was left as it is."
                )
            if before is None:
                change.path.unlink()
            else:
                _replace(change.path, before)
        drop_change(db, change.id)
        trust.log(
            db, "undone", str(change.path), reason=f"change {change.id}",
            tool=change.tool, conversation=change.conversation,
        )  # fmt: skip
    return change


def keep_file_change(db: Vault, change_id: int) -> FileChange:
    """Give up on undoing a change, so that the ones before it can be reached."""
    change = _find(db, change_id)
    drop_change(db, change.id)
    return change


def digest(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()


def content_of(path: Path) -> bytes | None:
    try:
        with open_file(path) as file:
            if os.fstat(file.fileno()).st_size <= LARGEST_FILE:
                return file.read()
    except FileNotFoundError:
        return None
    raise GrindError(f"{path} is over {LARGEST_FILE // 10**6} MB, too large to change safely.")


def open_file(path: Path) -> BinaryIO:
    """Open a resolved path, which fails if a link has been put in its way since."""
    with _folder_of(path) as folder:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        descriptor = os.open(path.name or ".", flags, dir_fd=folder)
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(mode):
        os.close(descriptor)
        raise GrindError(f"{path} is {'a folder' if stat.S_ISDIR(mode) else 'not a regular file'}.")
    return open(descriptor, "rb")


def _find(db: Vault, change_id: int) -> FileChange:
    for change in file_changes(db, only=change_id):
        return change
    raise GrindError(f"There is no file change {change_id} to undo.")


def _replace(path: Path, content: bytes) -> None:
    draft = f".grind-{os.urandom(6).hex()}.tmp"
    with _folder_of(path, make=True) as folder:
        try:
            old = os.stat(path.name, dir_fd=folder, follow_symlinks=False)
        except FileNotFoundError:
            old = None
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            with open(os.open(draft, flags, 0o600 if old else 0o666, dir_fd=folder), "wb") as file:
                file.write(content)
                file.flush()
                if old:
                    with suppress(PermissionError):
                        os.fchown(file.fileno(), old.st_uid, old.st_gid)
                    os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
                os.fsync(file.fileno())
            os.replace(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=folder)


@contextmanager
def _folder_of(path: Path, *, make: bool = False) -> Iterator[int]:
    """Walk down from the root without following a link."""
    flags = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
    folder = os.open("/", flags)
    try:
        for name in path.parts[1:-1]:
            if make:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            above, folder = folder, os.open(name, flags, dir_fd=folder)
            os.close(above)
        yield folder
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        os.close(folder)
