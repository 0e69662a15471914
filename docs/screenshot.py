"""Draw the README's picture from the recorded sample: python docs/screenshot.py"""

import asyncio
import re
from pathlib import Path

from recflect.store.store import Store
from recflect.tui.app import Browser
from recflect.tui.sample import sample_store
from recflect.tui.screens.trace import TraceScreen


async def draw(store: Store) -> str:
    """The mended lie, stepped to its revision."""
    [trace] = (result.id for result in store.traces.results(2) if "lie" in result.note)
    app = Browser(store, is_recording=True)
    async with app.run_test(size=(150, 36)) as pilot:
        await app.push_screen(TraceScreen([trace], 0))
        await pilot.press("right", "right")
        await pilot.pause()
        return app.export_screenshot()


if __name__ == "__main__":
    with sample_store() as copy, Store(copy) as opened:
        picture = re.sub(r"@font-face \{.*?\}", "", asyncio.run(draw(opened)), flags=re.DOTALL)
    Path(__file__).with_name("trace.svg").write_text(picture, encoding="utf-8")
