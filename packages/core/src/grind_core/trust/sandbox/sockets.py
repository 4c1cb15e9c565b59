"""Keeping other programs' Unix sockets out of reach on Linux, which a read-only mount does not."""

import ctypes
import errno
import os
import platform
import stat
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grind_core.errors import GrindError

_CREATE_RULESET, _RESTRICT_SELF, _NO_NEW_PRIVILEGES, _SCOPE_ABSTRACT_SOCKETS = 444, 446, 38, 1
# The kernel's name for the architecture, and its number for socket().
_ARCHITECTURES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP, _X32_CALLS, _AF_UNIX = 425, 0x40000000, 1


def socket_files() -> Iterator[str]:
    for name in _bound_names():
        with suppress(OSError):
            if name.startswith("/") and stat.S_ISSOCK(os.stat(name).st_mode):
                yield os.path.realpath(name)


def has_abstract_sockets() -> bool:
    """These have no file to hide, and come with the network. X11 listens on one."""
    return any(name.startswith("@") for name in _bound_names())


def shut_out_abstract_sockets() -> bool:
    """Through Landlock, for the calling thread and what it starts. Needs Linux 6.12."""
    libc = ctypes.CDLL(None)
    scope = struct.pack("QQQ", 0, 0, _SCOPE_ABSTRACT_SOCKETS)
    ruleset = libc.syscall(_CREATE_RULESET, scope, ctypes.c_size_t(len(scope)), 0)
    if ruleset < 0:
        return False
    try:
        on, unused = ctypes.c_ulong(1), ctypes.c_ulong(0)
        failed = libc.prctl(_NO_NEW_PRIVILEGES, on, unused, unused, unused)
        return not (failed or libc.syscall(_RESTRICT_SELF, ruleset, 0))
    finally:
        os.close(ruleset)


def no_unix_sockets_filter() -> bytes:
    """For older kernels, a blunter seccomp program. `socketpair` still works under it."""
    if platform.machine() not in _ARCHITECTURES:
        raise GrindError("On this processor, a sandbox with the network needs Linux 6.12.")
    architecture, socket = _ARCHITECTURES[platform.machine()]
    load, if_equal, if_at_least, finish = 0x20, 0x15, 0x35, 0x06
    program = [  # an operation, the steps to skip if true and if false, and an operand
        (load, 0, 0, 4),
        (if_equal, 0, 7, architecture),
        (load, 0, 0, 0),
        (if_at_least, 5, 0, _X32_CALLS),
        (if_equal, 4, 0, _IO_URING_SETUP),
        (if_equal, 0, 2, socket),
        (load, 0, 0, 16),
        (if_equal, 1, 0, _AF_UNIX),
        (finish, 0, 0, 0x7FFF0000),
        (finish, 0, 0, 0x00050000 | errno.EPERM),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in program)


def _bound_names() -> set[str]:
    with suppress(OSError):
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).split("\n")[1:]
        return {fields[7] for line in lines if len(fields := line.split(None, 7)) == 8}
    return set()
