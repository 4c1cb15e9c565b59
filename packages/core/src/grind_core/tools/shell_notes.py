"""Telling the model how a command ended, and what in the sandbox stood in its way."""

import os
import re
import shlex
from collections.abc import Iterator

from grind_core.trust.sandbox import mentions
from grind_core.trust.sandbox.process import Ending, Job
from grind_core.trust.sandbox.sight import Sight, is_private
from grind_core.trust.workspace import is_within

_NO_NETWORK = re.compile(
    r"resolve host|name resolution|network is unreachable|\bENOTFOUND|EAI_AGAIN|dns error", re.I
)
_MISSING = re.compile(r"no such file|not (be )?found|not exist|(not|n't|to) (find|open|read)", re.I)
_READ_ONLY = (
    "The sandbox lets a command write only to the workspace and /tmp. The user can add a folder "
    "with `grind trust folder`."
)
_OBSTACLES = {
    "Read-only file system": _READ_ONLY,
    "could not write config file": (
        "Git's settings are read-only in the sandbox. If that change matters, use outside_sandbox."
    ),
    r"(?m)^(?!.*(config file|\.env)).*resource busy": (
        "The sandbox holds repositories and protected files in place. Moving or deleting one "
        "needs outside_sandbox."
    ),
    r"\.env\S{0,40} (Permission denied|Device or|can only add|unsupported file)"
    r"|(?i:permission denied).{0,200}\.env|be overwritten by \w+:\s+\S{0,200}\.env": (
        "The sandbox hides .env files. The user can open one with an allow rule in settings, "
        "such as read_file(.env)."
    ),
}
_SIGNS = {re.compile(sign): why for sign, why in _OBSTACLES.items()}


def notes_on(job: Job, ending: Ending, text: str) -> list[str]:
    notes = []
    if ending.diverted_git:
        notes.append("[Stopped: it made a file that would send git to other hooks and settings.]")
    elif ending.status is None:
        notes.append(
            f"[Stopped at the limit of {job.seconds} s. Pass a longer timeout if need be.]"
        )
    elif ending.status:
        notes.append(f"[Exit status {ending.status}]")
    # Whatever the status, since `| tail` hides a failure.
    if not job.network and _NO_NETWORK.search(text):
        notes.append("[It had no network. The user can allow that with `grind trust network on`.]")
    if ending.status and ending.needs_whole_checkout:
        notes.append(
            "[From a subfolder, git can commit but not rewrite the checkout. The user can add the "
            "top of the repository with `grind trust folder`.]"
        )
    elif job.sandboxed:
        notes += [f"[{why}]" for sign, why in _SIGNS.items() if sign.search(text)]
    if ending.sight:
        notes += _out_of_sight(job, ending.sight, text)
    if ending.still_marked:
        notes.append(
            "[Tell the user to run `git update-index --no-skip-worktree` on "
            f"{', '.join(ending.still_marked)}: git was locked, and now overlooks changes there.]"
        )
    if ending.disarmed:
        paths = ", ".join(ending.disarmed[:10])
        notes.append(f"[Set aside as *.disarmed, since it could run outside the sandbox: {paths}]")
    return notes


def _out_of_sight(job: Job, sight: Sight, text: str) -> Iterator[str]:
    if large := [path for path in sight.too_large if not sight.shows(path)]:
        yield (
            "[These look empty, being too large to search for credentials. Name a folder inside "
            f"to see it: {', '.join(large[:10])}]"
        )
    complaints = "\n".join(line for line in text.splitlines() if _MISSING.search(line))
    named = map(os.path.realpath, mentions.in_text(complaints, job.policy.roots[0]))
    beyond = [
        path
        for path in dict.fromkeys(named)
        if not sight.shows(path) and not is_within(path, large)
        and not is_private(path) and not job.protections.why_unreadable(path)
    ]  # fmt: skip
    new = (path for path in beyond if not os.path.exists(path))
    if ">" in job.command and any(os.path.isdir(os.path.dirname(path)) for path in new):
        yield f"[{_READ_ONLY}]"
    if unseen := list(filter(os.path.exists, beyond)):
        yield (
            "[Outside the workspace, a command sees only software and the paths it names. Put "
            f"`: {shlex.join(unseen[:5])};` in front, or name a folder above.]"
        )
