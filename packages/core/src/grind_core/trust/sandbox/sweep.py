"""After a command: disarming what it made that would run code outside the sandbox.

A mount can protect only what exists, and `git init` and `git clone` have to work. So new hooks and
settings are set aside once the command has ended. Nothing is deleted.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grind_core.trust.git_folders import pointed_at, worktree_code
from grind_core.trust.sandbox.layout import Layout, pointer_of
from grind_core.trust.workspace import is_within, real, system_program

_HARMLESS_SETTING = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode"
    r"|symlinks|autocrlf|eol|sparsecheckout\w*)|user\.(name|email)|init\.defaultbranch"
    r"|extensions\.(objectformat|refstorage|worktreeconfig)|(commit|tag)\.gpgsign|pull\.(rebase|ff)"
    r"|remote\..+\.(url|fetch|tagopt|mirror|promisor|partialclonefilter)"
    r"|branch\..+\.(remote|merge)|submodule\.(.+\.)?(url|active)"
)


def sweep(layout: Layout) -> list[str]:
    """Return the paths that were set aside or put back."""
    found = {finding for root in layout.roots for finding in layout.survey.within(root)}
    repositories = {path for kind, path in found if kind == "git"}
    disarmed: list[str] = []
    # Innermost first, or setting a folder aside would carry a repository out of sight.
    for finding in sorted(found, key=lambda finding: -len(finding.path)):
        folder, is_new = Path(finding.path), finding not in layout.repositories
        with _undeterred(folder, disarmed):
            if pointer := pointer_of(finding):
                target = str(pointed_at(pointer))
                if target != layout.pointers.get(pointer) and target not in repositories:
                    disarmed.append(_set_aside(pointer))
            if is_new and finding.kind == "git":
                disarmed += _disarm(folder, layout)
    for kind, path in found - layout.repositories:
        with _undeterred(path, disarmed):
            disarmed += _own_hooks(Path(path), repositories) if kind == "worktree" else ()
    for path, link in sorted(layout.watched.items()):
        with _undeterred(path, disarmed):
            disarmed += [path] * _restore(path, link)
    return disarmed


@contextmanager
def _undeterred(path: Path | str, report: list[str]) -> Iterator[None]:
    """One thing that resists must not spare the rest."""
    try:
        yield
    except OSError as error:
        report.insert(0, f"{path} (FAILED, so tell the user: {error.strerror})")


def _restore(path: str, link: str | None) -> bool:
    if link is None and not os.path.lexists(path):
        return False
    if link is not None and os.path.islink(path) and os.readlink(path) == link:
        return False
    # Never act through a link that the command put above the path.
    above = next((p for p in reversed(Path(path).parents) if p.is_symlink()), None)
    if os.path.lexists(above or path):
        _set_aside(above or Path(path))
    if link is not None and not above:
        os.symlink(link, path)
    return True


def _disarm(folder: Path, layout: Layout) -> Iterator[str]:
    hooks = folder / "hooks"
    if hooks.is_symlink():
        yield _set_aside(hooks)
    elif hooks.is_dir():
        yield from (_set_aside(hook) for hook in list(hooks.iterdir()) if "." not in hook.name)
    for config in (folder / "config", folder / "config.worktree"):
        if os.path.lexists(config) and _strip_settings(config, layout):
            yield str(config)


def _own_hooks(worktree: Path, repositories: set[str]) -> Iterator[str]:
    """Settings that the user wrote may send git to a hooks folder among a new checkout's files."""
    for place in list(map(Path, worktree_code(worktree))):
        inside = real(place.parent).is_relative_to(worktree) and place.name not in ("..", ".git")
        if inside and not is_within(str(place), repositories) and os.path.lexists(place):
            yield _set_aside(place)


def _strip_settings(config: Path, layout: Layout) -> bool:
    """Keep only the settings that cannot run anything, and say whether there were others."""
    git = system_program("git", tuple(map(Path, layout.roots)))
    if not git or config.is_symlink() or not config.is_file():
        return bool(_set_aside(config))

    def run(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = [git, "config", "--file", str(config), "--no-includes", *arguments]
        return subprocess.run(command, capture_output=True, cwd="/", stdin=subprocess.DEVNULL)

    listed = run("--null", "--list")
    settings = [os.fsdecode(line).partition("\n") for line in listed.stdout.split(b"\0") if line]
    harmless = [
        (key, value)
        for key, _, value in settings
        if (len(key) < 4096 and _HARMLESS_SETTING.fullmatch(key))
        # A submodule says where its files are.
        or (
            key == "core.worktree"
            and is_within(os.path.realpath(config.parent / value), layout.roots)
        )
    ]
    # A second name for the file would be a way to write it later.
    if not listed.returncode and len(harmless) == len(settings) and config.stat().st_nlink == 1:
        return False
    _set_aside(config)
    for key, value in harmless[:100]:
        run("--add", "--", key, value[:4096])
    return True


def _set_aside(path: Path) -> str:
    # The command may have made the folder read-only to keep its work in place.
    if not os.access(path.parent, os.W_OK):
        path.parent.chmod(path.parent.stat().st_mode | 0o700)
    path.rename(path.with_name(f"{path.name[:50]}.{os.urandom(3).hex()}.disarmed"))
    return str(path)
