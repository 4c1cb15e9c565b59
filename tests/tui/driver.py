"""Using the app as a person would, and reading what is on its screen."""

import asyncio
from time import monotonic

from textual import events
from textual.keys import _character_to_key

from grind_tui.screens.dialogs.approval import Approval

PATIENCE_SECONDS = 60


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.chat = app, pilot, app.chat

    async def ready(self):
        await asyncio.wait_for(self.chat.loaded(), PATIENCE_SECONDS)
        await self.settle()
        return self

    async def settle(self):
        """Let every message be handled, and those that it causes in turn."""
        for _ in range(4):
            await self.pilot.pause(0)

    async def until(self, condition, seconds=None):
        deadline = monotonic() + (seconds or PATIENCE_SECONDS)
        while not condition():
            assert monotonic() < deadline, f"It never happened. The screen:\n{self.text}"
            await asyncio.sleep(0.005)
            await self.pilot.pause(0)

    async def see(self, *texts):
        await self.until(lambda: (shown := self.text) and all(text in shown for text in texts))

    async def lose(self, text):
        await self.until(lambda: text not in self.text)

    async def press(self, *keys):
        for key in keys:
            self._post(key)
            await self.settle()

    async def type(self, text):
        for character in text:
            self._post(character)
        await self.settle()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def send(self, text):
        """Put a line in the input at once, which is quicker than typing it, and press Enter."""
        self.chat.editor.insert(text)
        await self.press("enter")

    async def finish(self):
        await self.until(lambda: not self.chat.talk.is_busy)
        await self.settle()

    async def say(self, text):
        await self.send(text)
        await self.finish()

    async def approval(self):
        await self.until(lambda: isinstance(self.app.screen, Approval) and self.app.screen.is_armed)

    async def click(self, text, times=1, last=False):
        await self.see(text)
        places = [(line.find(text), y) for y, line in enumerate(self.lines) if text in line]
        await self.pilot.click(offset=places[-last], times=times)
        await self.settle()

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        with self.app._context():
            return [strip.text.rstrip() for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    def _post(self, key):
        is_character = len(key) == 1
        name = _character_to_key(key) if is_character else key
        event = events.Key(name, key if is_character else " " if key == "space" else None)
        event.set_sender(self.app)
        self.app.post_message(event)
