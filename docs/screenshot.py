"""Draw the README's picture from a stored run.

python docs/screenshot.py STORE TRACE
"""

import asyncio
import re
import sys
from pathlib import Path

from recflect.store.query import Query
from recflect.store.store import Store
from recflect.tui.app import Browser
from recflect.tui.screens.trace import TraceScreen


async def draw(store: Store, trace: int) -> str:
    """A trace, stepped to its first revision."""
    result = store.traces.result(trace)
    traces = store.traces.find(Query(result.run, result.agent))
    app = Browser(store)
    async with app.run_test(size=(150, 38)) as pilot:
        await app.push_screen(TraceScreen(traces, traces.index(trace)))
        await pilot.press("right", "right")
        await pilot.pause()
        return app.export_screenshot()


if __name__ == "__main__":
    with Store(sys.argv[1]) as opened:
        picture = re.sub(r"@font-face \{.*?\}", "", asyncio.run(draw(opened, int(sys.argv[2]))), flags=re.DOTALL)
    Path(__file__).with_name("trace.svg").write_text(picture, encoding="utf-8")
