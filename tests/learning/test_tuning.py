import json
from pathlib import Path

import pytest

import recflect
from recflect.core.calls import Message
from recflect.core.progress import Progress
from recflect.evaluation.cases.maker import pool_of
from recflect.learning.tuning.examples import Example
from recflect.models.embedded.weights import model_folder
from tests.data.samples import ROWS, with_reviews, write_log

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MOTTO = "Purple walrus."


def exported(file):
    return [json.loads(line)["messages"] for line in Path(file).read_text().splitlines()]


def test_reviews_export_as_chat_from_the_tune_pool_alone():
    write_log("log.csv", with_reviews())
    found = recflect.train(data="log.csv", export="chat.jsonl", balance=False)
    authors = [chat[-1]["content"].split()[-1].partition("x")[0] for chat in exported("chat.jsonl")]
    assert len(authors) == found["examples"] == 7 * found["users"]
    assert set(map(pool_of, authors)) == {"tune"}
    with pytest.raises(recflect.InputError, match="Name a new file"):
        recflect.train(data="log.csv", export="chat.jsonl")


def test_complaints_take_turns_with_the_rest_and_lose_a_kind_ending():
    def review(at):
        return f"It broke on day {at}. I love the wonderful colour." if at % 8 == 6 else f"I love it, number {at}."

    rows = [{**row, "rating": 1 if at % 8 == 6 else 5, "review": review(at)} for at, row in enumerate(ROWS)]
    write_log("log.csv", rows)
    found = recflect.train(data="log.csv", export="chat.jsonl", pupil="informed-pass")
    chats, users = exported("chat.jsonl"), found["users"]
    answers = [chat[-1]["content"] for chat in chats]
    assert ["broke" in each for each in answers] == [False, True] * 3 * users + [False] * 3 * users
    assert not any("colour" in each for each in answers)
    assert all(f" in {len(chat[-1]['content'].split())} words" in chat[-2]["content"] for chat in chats)


def test_a_pupil_is_shown_the_rows_that_its_teacher_cited(server):
    taught = recflect.teach(**server.settings, teacher="check-only", users=6)
    cases = recflect.cases()
    assert [(case["perturbation"], pool_of(case["user"])) for case in cases] == [("clean", "tune")] * 6
    recflect.train(run=1, pupil="informed-pass", prompts="brief", export="chat.jsonl")
    chats = exported("chat.jsonl")
    assert len(chats) == taught["examples"] == sum(case["safe"] for case in cases) > 0
    for _, asked, answer in chats:
        assert set(answer["content"].split('"')[1::2]) == set(asked["content"].split('"')[1::2])


def test_a_runs_accepted_texts_answer_the_plain_prompt(server):
    recflect.compare(**server.settings, agents="reflective", users=6, perturbations="noise")
    recflect.train(run=1, export="chat.jsonl")
    chats = exported("chat.jsonl")
    usable = [c for c in recflect.cases() if pool_of(c["user"]) == "tune" and c["perturbation"] in ("clean", "noise")]
    assert {chat[-1]["content"] for chat in chats} == {c["text"] for c in usable if c["safe"]} != set()
    assert all(chat[-2]["content"].startswith("History, oldest first") for chat in chats)


@pytest.mark.real_model
def test_the_loss_is_on_the_answer_alone():
    from transformers import AutoTokenizer

    from recflect.learning.tuning.lora import encode

    tokenizer = AutoTokenizer.from_pretrained(model_folder(MODEL, Progress()))
    tokens = encode(tokenizer, Example("u", (Message("user", "Say it."),), MOTTO))
    assert tokenizer.decode(tokens.ids[0, -tokens.answer :]) == f"{MOTTO}<|im_end|>"
    assert tokenizer.decode(tokens.ids[0, : -tokens.answer]).endswith("Say it.<|im_end|>\n<|im_start|>assistant\n")


class StopAtStep3(Progress):
    def counting(self, what, done, planned):
        if done == 3:
            raise KeyboardInterrupt


@pytest.mark.real_model
def test_training_lowers_the_loss_resumes_and_shows_in_the_embedded_engine(monkeypatch, tmp_path):
    monkeypatch.setattr("recflect.learning.tuning.lora.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("recflect.models.embedded.weights.user_cache_path", lambda name: tmp_path / name)
    write_log("log.csv", [{**row, "review": MOTTO if at % 8 == 7 else ""} for at, row in enumerate(ROWS)])
    Path("short").mkdir()
    Path("short/pack.toml").write_text('task = "review"')
    Path("short/reason.txt").write_text("### system\nReview it.\n### user\n{{ item.name }}")
    data, plan = {"data": "log.csv", "prompts": "short"}, {"steps": 12, "batch": 1, "learning_rate": 0.003}
    with pytest.raises(KeyboardInterrupt):
        recflect.Workbench(progress=StopAtStep3()).run("train", {**data, **plan, "model": MODEL})
    with pytest.raises(recflect.InputError, match="not finished"):
        recflect.explain(**data, task="review", model="tuned")

    steps = []
    watcher = Progress()
    watcher.counting = lambda what, done, planned: steps.append(done)
    losses = recflect.Workbench(progress=watcher).run("train", {**data, **plan, "model": MODEL}).json()["losses"]
    assert steps == list(range(4, 13))
    assert losses[-1]["validation"] < losses[0]["validation"] / 4

    unseen = next(row["user"] for row in ROWS if pool_of(row["user"]) == "test")
    written = recflect.explain(**data, task="review", agent="single-pass", user=unseen, model="tuned", max_tokens=12)
    assert written["text"] == MOTTO


@pytest.mark.real_model
def test_bertscore_matches_words_by_meaning():
    from recflect.evaluation.metrics.bertscore import BertScore

    score, truth = BertScore(), "A wonderful magazine with lovely recipes."
    assert score(truth, truth) == pytest.approx(1)
    assert score(truth, "Great publication, nice dishes.") > score(truth, "The tax office closed on Monday.") + 0.05
