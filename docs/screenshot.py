"""Draw the README's picture from a stored run.

recflect compare && python docs/screenshot.py recflect.db
"""

import asyncio
import re
import sys
from pathlib import Path

from recflect.core.records import UNPERTURBED
from recflect.store.query import Query
from recflect.store.store import Store
from recflect.tui.app import Browser
from recflect.tui.screens.trace import TraceScreen


async def draw(store: Store) -> str:
    """The revision in the first perturbed case that reflection fixed."""
    fixed = store.traces.find(Query(store.runs.get("latest").id, "reflective", state="fixed"))
    position = next(at for at, trace in enumerate(fixed) if store.traces.result(trace).kind not in UNPERTURBED)
    app = Browser(store)
    async with app.run_test(size=(150, 38)) as pilot:
        await app.push_screen(TraceScreen(fixed, position))
        await pilot.press("right", "right")
        await pilot.pause()
        return app.export_screenshot()


if __name__ == "__main__":
    with Store(sys.argv[1]) as opened:
        picture = re.sub(r"@font-face \{.*?\}", "", asyncio.run(draw(opened)), flags=re.DOTALL)
    Path(__file__).with_name("trace.svg").write_text(picture, encoding="utf-8")
