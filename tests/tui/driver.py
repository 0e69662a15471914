"""Pressing keys in the terminal UI, and reading its screen."""

import pytest


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def text(self):
        """What is on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def listed(self):
        """The ids in the list of cases, whose number must also be on the screen."""
        ids = list(self.app.screen.query_one("CaseList").ids)
        assert f"› {len(ids):,} trace" in self.text
        return ids

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self._settled()
        return self.text

    async def _settled(self):
        """Pilot goes on when the process looks idle, as a starved one does. A key would then miss the next screen."""
        for _ in range(100):
            screen = self.app.screen
            await self.pilot.pause()
            nodes = (self.app, *screen.walk_children(with_self=True))
            if screen is self.app.screen and screen.is_mounted and not any(node.message_queue_size for node in nodes):
                return

    async def until(self, wanted):
        """Looks less and less often, so as to leave the core to a run in another process."""
        for look in range(1, 100):
            if wanted in self.text if isinstance(wanted, str) else wanted.search(self.text):
                return
            await self.pilot.pause(min(look / 20, 1))
        pytest.fail(f"{wanted!r} never appeared in:\n{self.text}")
