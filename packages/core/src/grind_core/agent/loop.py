"""Ask the model, run its calls, and repeat until it has no more."""

from grind_core.agent.asking import Asker
from grind_core.agent.calls import Calls
from grind_core.agent.events import Notice, Reason

_STOPPED = {
    "output_limit": "The reply reached the model's output limit. Ask it to go on.",
    "refusal": "The model declined to answer. Reword the request, or try another model.",
}


async def converse(asker: Asker, calls: Calls) -> Reason:
    while True:
        step, stop = await asker.ask()
        if stop != "end":
            calls.refuse(step, "your reply was cut off, so its calls may be incomplete.")
            asker.report(Notice(stop, _STOPPED[stop]))
            return stop
        if not step.calls:
            if not step.text.strip():
                asker.report(Notice("empty", "The model ended its turn without a word."))
            return "end"
        repeats = calls.repeats(step)
        if not repeats:
            await calls.run(step)
            continue
        calls.refuse(step, "you made this very call twice just now. Do something else, or answer.")
        if repeats > 1:
            asker.report(Notice("repeating", "Stopped: the model kept repeating the same call."))
            return "repeating"
