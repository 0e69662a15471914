from pathlib import Path

import pytest

from recflect.core.errors import InputError
from recflect.data.load import load_dataset
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.learning.clicks.features import make_folds
from recflect.learning.clicks.split import Split
from recflect.learning.clicks.texts import export, read_texts
from tests.data.samples import write_dense_log

TAGS = "userId,movieId,tag,timestamp\nu1,003,slow,1\nu2,003,bleak,2\nu2,4,funny,3\nu2,999,lost,4\n"


@pytest.fixture
def read():
    write_dense_log("log.csv")
    settings = CompareSettings.of({"data": "log.csv"})
    dataset = load_dataset(settings)

    def reading(content, name="tags.csv"):
        if content:
            Path(name).write_text(content)
        texts = read_texts(name, dataset, settings, ("user", "item"))
        return texts, Split.of(dataset, settings, texts.coverage)

    return reading


def test_tags_join_by_item_and_their_authors_ratings_are_set_aside(read):
    texts, split = read(TAGS)
    assert [(each.id, each.knowledge, each.texts) for each in texts.pieces] == [
        ("003", "tags", ("slow", "bleak")),
        ("004", "tags", ("funny",)),
    ]
    assert any("1 item" in warning for warning in texts.warnings)
    parts = [rows for fold in make_folds(split, 2) for rows in (fold.training, fold.test)]
    used = {(user - 1, item - 1) for rows in parts for user, item in zip(rows.user, rows.item, strict=True)}
    assert {(user, item) for user in range(14) for item in range(20)} - used == {(1, 3), (2, 3), (2, 4)}

    export(texts.pieces, "again.parquet")
    assert read("", "again.parquet")[0].coverage == texts.coverage


@pytest.mark.parametrize(
    ("content", "subject", "texts", "vector"),
    [
        ("user;summary\nu3;Likes jazz.\n", "user", ("Likes jazz.",), None),
        ("id,knowledge\n003,Slow.\n", "item", ("Slow.",), None),
        ('item,embedding\n003,"[1, -2e0]"\n003,3 0\n', "item", (), [2, -1]),
        ('{"item": "003", "text": "Slow.", "vector": [0.5, 1]}\n', "item", ("Slow.",), [0.5, 1]),
    ],
)
def test_the_shapes_of_a_table(read, content, subject, texts, vector):
    (piece,) = read(content)[0].pieces
    assert (piece.subject, piece.texts) == (subject, texts)
    assert vector == (None if piece.vector is None else piece.vector.tolist())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("item,colour\n003,red\n", "colour"),
        ("item,text\nx1y,Slow.\n", "'000'"),
        ("item,vector\n003,1 2\n004,1 nan\n", "line 3"),
        ("item,vector\n003,1 2\n004,1 2 3\n", "line 3"),
        ("item,text,vector\n003,A.,1 2\n004,B.,\n", "line 3"),
        ("item,text,knowledge\n003,A.,planted\n", "line 2"),
        ("subject,id,text\nshop,003,A.\n", "line 2"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
