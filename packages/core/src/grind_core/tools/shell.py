"""The `bash` tool."""

import asyncio
import codecs
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from grind_core.tools.shell_notes import notes_on
from grind_core.tools.tool import Intent, Json, Preview, ToolContext, ToolResult, tool
from grind_core.trust import secrets
from grind_core.trust.commands import command_need
from grind_core.trust.decision import Policy
from grind_core.trust.previews import losses
from grind_core.trust.protected import Protections
from grind_core.trust.sandbox import sandbox_report
from grind_core.trust.sandbox.layout import survey_ahead
from grind_core.trust.sandbox.process import Ending, Job, run_command

HEAD, TAIL = 8_000, 16_000
MOST_STREAMED = 1_000_000
_LONGEST_HELD_LINE = 65_536
_STYLING = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True)
class CommandRun:
    command: str
    exit_code: int | None  # None if it ran out of time
    seconds: float
    sandboxed: bool
    network: bool
    kind: str = "command"


def command_intent(context: ToolContext, command: str, *, outside_sandbox: bool = False) -> Intent:
    """Also the intent of any tool that stores a command to be run later."""
    report = sandbox_report()
    need = command_need(
        command,
        context.policy,
        context.protections(),
        context.settings.guardrails,
        sandboxed=report.in_force,
        leaves_sandbox=outside_sandbox,
    )

    def inspect(question: str) -> str:
        output = Output()
        job = _job(context, f"{question} 2>/dev/null", 5, report.in_force, network=False)
        return output.text().rstrip() if run_command(job, output.add).status == 0 else ""

    def preview() -> Preview:
        if not report.in_force:
            where = "There is NO SANDBOX here: it can do whatever you can."
        elif outside_sandbox:
            where = "It runs OUTSIDE THE SANDBOX: it can do whatever you can."
        else:
            where = "It runs in the sandbox, with the network."
            if not context.policy.network:
                where += " Later runs that do not ask have no network."
        lost = losses(command, context.workspace, inspect)
        return Preview("command", command, (f"In {context.workspace}", where, *lost))

    return Intent(command, [need], preview)


def _intent(context: ToolContext, given: Json) -> Intent:
    return command_intent(context, given["command"], outside_sandbox=given["outside_sandbox"])


def _get_ready(policy: Policy, protections: Protections) -> None:
    if sandbox_report().in_force:
        command_need("true", policy, protections, {})  # loads the parser
        survey_ahead(policy, protections)


@tool(level=3, outside=True, intent=_intent, prepare=_get_ready)
async def bash(
    context: ToolContext,
    command: str,
    timeout: Annotated[int | None, "Seconds", Field(ge=1, le=3600)] = None,
    outside_sandbox: Annotated[bool, "Only if the sandbox blocks it. Always asks the user"] = False,
) -> ToolResult:
    """Run a command in the workspace, in a fresh shell with no stdin. Sandboxed: only the
    workspace and a private /tmp are writable, and background processes end with it."""
    sandboxed = sandbox_report().in_force and not outside_sandbox
    network = context.approved or context.policy.network or not sandboxed
    job = _job(context, command, timeout or context.settings.shell_timeout, sandboxed, network)
    loop = asyncio.get_running_loop()
    output = Output(lambda text: loop.call_soon_threadsafe(context.stream, text))
    started = time.monotonic()
    ending = await _in_own_thread(job, output)
    text = output.text()
    notes = notes_on(job, ending, text)
    return ToolResult(
        "\n".join(filter(None, [text.rstrip("\n"), *notes])) or "(no output)",
        is_error=ending.status != 0,
        details=CommandRun(
            command, ending.status, round(time.monotonic() - started, 2), sandboxed, network
        ),
    )


def _job(context: ToolContext, command: str, seconds: int, sandboxed: bool, network: bool) -> Job:
    protections, pass_env = context.protections(), context.settings.shell_pass_env
    return Job(command, context.policy, protections, seconds, sandboxed, network, pass_env)


async def _in_own_thread(job: Job, output: "Output") -> Ending:
    thread = ThreadPoolExecutor(1)
    running = asyncio.wrap_future(thread.submit(run_command, job, output.add))
    thread.shutdown(wait=False)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        job.stop.set()
        await asyncio.wait([running])
        raise


class Output:
    """The head and the tail of a stream. It is masked by whole lines, before anything is cut."""

    def __init__(self, stream: Callable[[str], object] = len) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = self._head = self._tail = ""
        self._total = 0

    def add(self, chunk: bytes) -> None:
        text = self._held + self._decoder.decode(chunk)
        end = max(text.rfind("\n"), text.rfind("\r")) + 1
        if len(text) - end > _LONGEST_HELD_LINE:
            text = secrets.mask(text)
            end = max(len(text) - _LONGEST_HELD_LINE // 8, 0)
        self._held = text[end:]
        self._keep(text[:end])

    def text(self) -> str:
        self._keep(self._held + self._decoder.decode(b"", final=True))
        self._held = ""
        left_out = self._total - len(self._head) - len(self._tail)
        gap = f"\n[{left_out:,} characters left out]\n" if left_out else ""
        return self._head + gap + self._tail

    def _keep(self, text: str) -> None:
        text = secrets.mask(_STYLING.sub("", text))
        if text and self._total < MOST_STREAMED:
            self._stream(text)
        self._total += len(text)
        room = HEAD - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-TAIL:]
