from pathlib import Path

import recflect
from tests.app.test_plug_ins import PLUG_INS


async def test_an_outside_metric_perturbation_and_rule_are_on_screen_with_their_file_gone(browse):
    Path("mine.py").write_text(PLUG_INS)
    named = {"agents": "loud", "metrics": "brevity", "perturbations": "forgetful", "rules": "no_shouting"}
    await recflect.acompare(**{setting: f"./mine.py:{name}" for setting, name in named.items()}, users=2)
    Path("mine.py").unlink()
    async with browse((170, 140), run=1) as ui:
        await ui.until("brevity")
        comparison = ui.text + await ui.press("4")
        assert "forgetful" in comparison
        assert "no_shouting" in await ui.press("w", "enter")
