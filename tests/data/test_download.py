import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest

import recflect
from tests.server import Raw

ZIP = "/datasets/movielens/ml-latest-small.zip"


def movielens():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("ml-latest-small/ratings.csv", "userId,movieId,rating,timestamp\n1,7,4.5,1700000000\n")
        archive.writestr("ml-latest-small/movies.csv", "movieId,title,genres\n7,Amber Road (1999),Drama\n")
        archive.writestr("../../README.txt", "Terms.")
    return packed.getvalue()


def test_movielens_is_unpacked_inside_its_folder_with_its_terms_shown(server, cli):
    server.files[ZIP] = Raw(movielens())
    assert "GroupLens" in cli("data", "download", "ml-latest-small", "--mirror", server.origin).stderr
    assert sorted(map(str, Path().rglob("*.*"))) == [
        f"ml-latest-small/{n}" for n in ("README.txt", "movies.csv", "ratings.csv")
    ]
    assert recflect.inspect_data("ml-latest-small")["sample"][0]["title"] == "Amber Road (1999)"
    assert "left as it is" in cli("data", "download", "ml-latest-small", "--mirror", server.origin, status=2).stderr


def test_amazon_comes_as_reviews_and_metadata(server, cli):
    review = {"reviewerID": "A", "asin": "B1", "overall": 5, "unixReviewTime": 1700000000, "reviewText": "Fine."}
    for path, row in (
        ("categoryFilesSmall/Gift_Cards_5", review),
        ("metaFiles2/meta_Gift_Cards", {"asin": "B1", "title": "Card"}),
    ):
        server.files[f"/public_datasets/data/amazon_v2/{path}.json.gz"] = Raw(gzip.compress(json.dumps(row).encode()))
    cli("data", "download", "amazon-2018-giftcards", "--mirror", server.origin, "--to", "cards")
    assert recflect.inspect_data("cards")["sample"][0]["title"] == "Card"


@pytest.mark.parametrize(
    ("reply", "message"),
    [(Raw("gone", 404), "status 404"), (Raw("<html>Sign in</html>"), "is damaged"), (Raw("", 0), "Can't download")],
)
def test_a_failed_download_leaves_nothing(server, cli, reply, message):
    server.files[ZIP] = reply
    assert message in cli("data", "download", "ml-latest-small", "--mirror", server.origin, status=2).stderr
    assert not list(Path().iterdir())


def test_an_unknown_name_lists_the_known(server, cli):
    assert "ml-1m" in cli("data", "download", "amazon-2018-../x", "--mirror", server.origin, status=2).stderr
