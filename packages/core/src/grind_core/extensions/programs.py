"""Starting the programs that settings name, with their placeholders filled in."""

import asyncio
import os
import re
import signal
import sysconfig
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from grind_core.errors import GrindError
from grind_core.extensions.bundles import Source
from grind_core.trust import secrets
from grind_core.trust.workspace import real

MOST_OUTPUT = 1_000_000  # bytes
SCHEME = re.compile(r"(?i)^(bearer|basic|token) +")  # before a secret in a header
_PLACEHOLDER = re.compile(r"\$\{(?:(secret|env):)?(\w+)(?::-([^}]*))?\}")


class Finished(NamedTuple):
    status: int
    out: str
    err: str


class Surroundings(NamedTuple):
    """Where a setting came from and where it is used."""

    source: Source
    workspace: Path

    def fill(self, text: str) -> str:
        """For settings only, and never for a model's text."""
        own = dict.fromkeys(("workspace", "workspaceFolder"), str(self.workspace))
        own |= dict.fromkeys(("root", "CLAUDE_PLUGIN_ROOT"), str(self.source.root))

        def value(found: re.Match[str]) -> str:
            kind, name, default = found.groups()
            if kind == "secret":
                return secrets.fill_secrets(found[0])
            if (given := own.get(name) or os.environ.get(name) or default) is None:
                raise GrindError(f"The environment variable {name} is not set.")
            return given

        return _PLACEHOLDER.sub(value, text)

    def fill_values(self, settings: Mapping[str, str]) -> dict[str, str]:
        """For variables and headers. A token that was written out in one is masked as well."""
        filled = {name: self.fill(value) for name, value in settings.items()}
        for name, value in filled.items():
            if is_secret(name, value):
                secrets.conceal(name, SCHEME.sub("", value))
        return filled

    def word(self, text: str) -> str:
        return str(self.workspace) if text == "." else os.path.expanduser(self.fill(text))

    def folder(self, cwd: str = "") -> Path:
        return self.source.start / self.word(cwd)

    def environment(self, own: Mapping[str, str]) -> dict[str, str]:
        """The user's, without any secret that the setting does not name."""
        stored = secrets.secret_names()
        kept = {
            name: value
            for name, value in os.environ.items()
            if name not in stored and not secrets.is_secret_variable(name, value)
        }
        places = {"GRIND_WORKSPACE": str(self.workspace), "GRIND_ROOT": str(self.source.root)}
        return kept | places | {"PATH": self._path()} | self.fill_values(own)

    def _path(self) -> str:
        """Without the folders where a tool could plant a program. Grind's own is read-only."""
        own = real(sysconfig.get_path("scripts"))
        return os.pathsep.join(
            folder
            for folder in os.get_exec_path()
            if os.path.isabs(folder)
            and (real(folder) == own or not real(folder).is_relative_to(self.workspace))
        )


def is_secret(name: str, value: str) -> bool:
    return secrets.is_secret_variable(name.replace("-", "_"), value) and not os.path.exists(value)


async def run_program(
    words: Sequence[str], given: str, folder: Path, environment: Mapping[str, str]
) -> Finished:
    """Cancelling ends its process group. Files stand in for pipes, which a child could hold."""
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        stdin.write(given.encode(errors="replace"))
        stdin.seek(0)
        try:
            process = await asyncio.create_subprocess_exec(
                *words, stdin=stdin, stdout=out, stderr=err, cwd=folder, env=environment,
                start_new_session=True,
            )  # fmt: skip
        except (OSError, ValueError) as error:
            raise GrindError(f"Cannot start {words[0]}: {error}.") from None
        try:
            while process.returncode is None:
                with suppress(TimeoutError):
                    async with asyncio.timeout(0.1):
                        await process.wait()
                if max(os.fstat(file.fileno()).st_size for file in (out, err)) > MOST_OUTPUT:
                    raise GrindError(f"It printed more than {MOST_OUTPUT:,} bytes.")
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        return Finished(process.returncode or 0, _text(out), _text(err))


def _text(file: IO[bytes]) -> str:
    return secrets.mask(os.pread(file.fileno(), MOST_OUTPUT, 0).decode(errors="replace")).strip()
