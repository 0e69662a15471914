import csv
import io
import json

import recflect


def test_exports_hold_every_trace_and_formulas_stay_text(server, cli):
    text = '=SUM(A1), "quoted"\nand 森'
    server.play(text)
    recflect.compare(**server.settings, users=1, perturbations="noise", agents="single-pass", concurrency=1)
    traces = [json.loads(line) for line in cli("export", "latest", "--format", "jsonl").stdout.splitlines()]
    assert traces == [recflect.show(number) for number in range(1, 6)]
    rows = list(csv.DictReader(io.StringIO(cli("export", "--format", "csv").stdout)))
    assert [row["text"] for row in rows] == [f"'{text}"] * 5
    assert [row["robustness"] for row in rows[:2]] == ["", "1.0"]
