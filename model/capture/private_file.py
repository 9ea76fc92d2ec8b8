"""Create a capture that only its owner can read, by a path that no other user has redirected."""

from __future__ import annotations

import contextlib
import errno
import os
import stat

from narrows.model.errors import UsageError

_MAX_LINKS = 40  # as the kernel allows
_FOLDER_FLAGS = getattr(os, "O_PATH", os.O_RDONLY) | os.O_NOFOLLOW | os.O_DIRECTORY


def invoking_user() -> tuple[int, int] | None:
    """The user and group behind sudo, when running as root."""
    user, group = os.environ.get("SUDO_UID", ""), os.environ.get("SUDO_GID", "")
    if os.geteuid() == 0 and user.isdecimal() and group.isdecimal():
        return int(user), int(group)
    return None


def create_private(path: str | os.PathLike[str], force: bool = False) -> int:
    """A descriptor of a new, empty file. With `force`, what was there is replaced, not opened."""
    shown = os.fspath(path)
    parent, name = os.path.split(shown)
    try:
        folder = _open_folder(shown, parent)
        try:
            _clear(shown, folder, name or ".", force)
            descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        finally:
            os.close(folder)
    except OSError as error:
        cause = f"cannot create the capture ({error.strerror})"
        raise UsageError(shown, cause, "Give -o a path in a folder that you can write.") from None
    if owner := invoking_user():
        with contextlib.suppress(OSError):  # FAT and root-squashed NFS have no owner to give
            os.fchown(descriptor, *owner)
    return descriptor


def refuse_planted_links(folder: str | os.PathLike[str]) -> None:
    """For a folder that is about to be made, or written to."""
    with contextlib.suppress(OSError):  # the rest of it does not exist yet
        os.close(_open_folder(os.fspath(folder), os.fspath(folder)))


def _clear(shown: str, folder: int, name: str, force: bool) -> None:
    try:
        mode = os.lstat(name, dir_fd=folder).st_mode
    except FileNotFoundError:
        return
    if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
        raise UsageError(shown, "this is a folder or a device", "Give -o the name of a file.")
    if not force:
        raise UsageError(shown, "the file exists", "Choose another name, or add --force.")
    os.unlink(name, dir_fd=folder)


def _open_folder(shown: str, path: str) -> int:
    """Walk one name at a time, so that a link cannot be swapped in after it was checked."""
    trusted = {0, os.geteuid(), *(invoking_user() or ())[:1]}
    folder = os.open(".", _FOLDER_FLAGS)
    names, links = _names(path), 0
    try:
        while names:
            name = names.pop(0)
            found = os.lstat(name, dir_fd=folder)
            if not stat.S_ISLNK(found.st_mode):
                folder, outer = os.open(name, _FOLDER_FLAGS, dir_fd=folder), folder
                os.close(outer)
                continue
            target = os.readlink(name, dir_fd=folder)
            again = os.lstat(name, dir_fd=folder)
            swapped = (again.st_ino, again.st_ctime_ns) != (found.st_ino, found.st_ctime_ns)
            if found.st_uid not in trusted or swapped:
                cause = f"{name} is a link that belongs to another user (uid {found.st_uid})"
                raise UsageError(shown, cause, "Give -o the folder's real path.")
            links += 1
            if links > _MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
            names[:0] = _names(target)
    except BaseException:
        os.close(folder)
        raise
    return folder


def _names(path: str) -> list[str]:
    return ["/"] * path.startswith("/") + [name for name in path.split("/") if name]
