"""The sandbox on macOS."""

import subprocess
from functools import cache

from grind_core.text import one_line
from grind_core.trust.sandbox.layout import Layout

PROGRAM = "/usr/bin/sandbox-exec"
# A later rule beats an earlier one. The keychain's services are left out on purpose.
_ALWAYS = r"""(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|fd/[0-9]+)$"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper"))
"""
# Unlike a mount, a profile can go by name. In the workspace, `hidden` decides.
_BY_NAME = r"""(deny file-read*
  (regex #"/(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|\.(netrc|git-credentials|pypirc|pgpass))$")
  (regex #"/\.(ssh|aws|gnupg)/")
  (require-all (vnode-type REGULAR-FILE) (regex #"/\.env(rc|\.[^/]*)?$")))
"""
_NETWORK = """(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.networkd")
  (global-name "com.apple.trustd.agent"))
"""


@cache
def problem() -> str | None:
    try:
        trial = subprocess.run([PROGRAM, "-p", _ALWAYS, "/usr/bin/true"], capture_output=True)
    except OSError as error:
        return f"{PROGRAM}: {error.strerror}."
    if trial.returncode:
        return f"sandbox-exec cannot start ({one_line(trial.stderr.decode(errors='replace'))})."
    return None


def wrapper(layout: Layout, *, network: bool) -> list[str]:
    """The words to put before a command. Paths go in as parameters, so none can be read as code."""
    missing = [path for path, link in layout.watched.items() if link is None]
    links = [path for path, link in layout.watched.items() if link is not None]
    profile, parameters = _ALWAYS + _BY_NAME + _NETWORK * network, list[str]()
    for rule, reach, paths in (
        ("allow file-read*", "subpath", [*layout.roots, layout.scratch]),
        ("allow file-write*", "subpath", [*layout.roots, layout.scratch]),
        ("deny file-write*", "subpath", [*layout.read_only, *missing]),
        ("deny file-write-unlink", "literal", [*layout.roots, *layout.pinned, *links]),
        ("deny file-read* file-write*", "subpath", layout.hidden),
        ("allow file-read* file-write*", "subpath", [layout.scratch]),
        ("allow file-read-metadata", "path-ancestors", [layout.scratch]),
    ):
        for path in paths:
            profile += f'({rule} ({reach} (param "P{len(parameters)}")))\n'
            parameters.append(f"-DP{len(parameters)}={path}")
    return [PROGRAM, "-p", profile, *parameters, "--"]
