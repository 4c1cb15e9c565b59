"""Copying for terminals that ignore the escape sequence Textual sends, such as macOS's own."""

import shutil
import subprocess
from contextlib import suppress

_TOOLS = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"])


def copy_with_system_tool(text: str) -> None:
    quiet = subprocess.DEVNULL
    for tool in (tool for tool in _TOOLS if shutil.which(tool[0])):
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                tool, input=text.encode(), stdout=quiet, stderr=quiet, timeout=2, check=True
            )
            return
