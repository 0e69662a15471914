"""A pytest gate: fail the build when explanations stop being true, or stop depending on the user."""

import os
from pathlib import Path

import recflect


def test_explanations_are_true_and_personal(tmp_path: Path) -> None:
    report = recflect.compare(
        agents="reflective",
        prompts="built-in",  # the folder of your pack
        model=os.environ.get("MODEL"),
        base_url=os.environ.get("BASE_URL"),
        db=tmp_path / "gate.db",
    )
    figures = report["agents"]["reflective"]
    assert figures["failed"] == 0
    assert figures["safe"]["mean"] >= 0.8
    assert figures["margin"]["mean"] > 0
