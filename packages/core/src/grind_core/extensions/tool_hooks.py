"""Where hooks meet the gate."""

from dataclasses import replace

from grind_core.errors import GrindError
from grind_core.extensions.hooks import Hooks
from grind_core.tools.approval import Answer, ApprovalRequest, as_answer
from grind_core.tools.executor import GateHooks
from grind_core.tools.tool import Call, Json, ToolResult


def gate_hooks(hooks: Hooks) -> GateHooks:
    """Only those in use: a gate with an approval hook takes it that someone can be asked."""
    added: dict[str, str] = {}

    async def before(call: Call) -> Json | None:
        verdict = await hooks.fire("before_tool", tool=call.name, input=call.input)
        if verdict.deny:
            raise GrindError(f"Not run: a hook said no. {verdict.deny}")
        if verdict.context:
            added[call.key] = verdict.context
        changed: Json | None = verdict.input
        return changed

    async def approval(request: ApprovalRequest) -> Answer | None:
        shown = ("tool", "input", "subject", "reason", "body", "notes")
        verdict = await hooks.fire("approval", **{name: getattr(request, name) for name in shown})
        if verdict.deny:
            return Answer("no", verdict.deny)
        return Answer("once") if verdict.approve else None

    async def after(call: Call, result: ToolResult) -> ToolResult:
        verdict = await hooks.fire(
            "after_tool", tool=call.name, input=call.input, output=result.output,
            is_error=result.is_error,
        )  # fmt: skip
        if verdict.deny:
            withheld = f"The call ran, but a hook withheld its result. {verdict.deny}"
            return replace(result, output=withheld, is_error=True)
        output = result.output if verdict.input is None else verdict.input
        context = "\n".join(filter(None, [added.pop(call.key, ""), verdict.context]))
        return replace(
            result, output=f"{output}\n<hook>\n{context}\n</hook>" if context else output
        )

    return GateHooks(
        before if "before_tool" in hooks.events else None,
        approval if "approval" in hooks.events else None,
        after if hooks.events & {"before_tool", "after_tool"} else None,
    )


def joined(first: GateHooks, second: GateHooks) -> GateHooks:
    """Each sees what the one before made of a call, and a no from either stands."""

    async def before(call: Call) -> Json:
        for hook in filter(None, [first.before, second.before]):
            changed = await hook(call)
            call = call if changed is None else call._replace(input=changed)
        return call.input

    async def approval(request: ApprovalRequest) -> Answer | None:
        given = [await hook(request) for hook in filter(None, [first.approval, second.approval])]
        answers = [as_answer(answer) for answer in given if answer is not None]
        return min(answers, key=lambda answer: answer.choice != "no", default=None)

    async def after(call: Call, result: ToolResult) -> ToolResult:
        for hook in filter(None, [first.after, second.after]):
            result = await hook(call, result) or result
        return result

    return GateHooks(
        before if first.before and second.before else first.before or second.before,
        approval if first.approval and second.approval else first.approval or second.approval,
        after if first.after and second.after else first.after or second.after,
    )
