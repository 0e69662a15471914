"""Fetching the public data sets from their publishers."""

import gzip
import re
import shutil
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import httpx2

from recflect.core.errors import InputError
from recflect.core.progress import Progress
from recflect.core.text import one_line
from recflect.data.reading.limits import check_archive

MOVIELENS = ("ml-latest-small", "ml-100k", "ml-1m", "ml-25m", "ml-32m")
SHORT_NAMES = {"magazines": "Magazine_Subscriptions", "giftcards": "Gift_Cards"}
MOVIELENS_TERMS = (
    "MovieLens is published by GroupLens, University of Minnesota, for research. Commercial use needs their "
    "permission, and publications must cite Harper and Konstan (2015). The README among its files has the full terms."
)
AMAZON_TERMS = (
    "The Amazon reviews are published by the McAuley lab, UC San Diego, for research. They come with no licence, and "
    "the texts belong to their writers. Cite the lab's paper: https://cseweb.ucsd.edu/~jmcauley/datasets.html"
)
_AMAZON_FILES = {
    "2014": ("amazon/categoryFiles/reviews_{}_5.json.gz", "amazon/categoryFiles/meta_{}.json.gz"),
    "2018": ("amazon_v2/categoryFilesSmall/{}_5.json.gz", "amazon_v2/metaFiles2/meta_{}.json.gz"),
    "2023": ("amazon_2023/raw/review_categories/{}.jsonl.gz", "amazon_2023/raw/meta_categories/meta_{}.jsonl.gz"),
}
_MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Published:
    origin: str
    paths: tuple[str, ...]
    terms: str


def published(name: str) -> Published:
    if name in MOVIELENS:
        return Published("https://files.grouplens.org", (f"/datasets/movielens/{name}.zip",), MOVIELENS_TERMS)
    if match := re.fullmatch(r"amazon-(2014|2018|2023)-(\w+)", name, re.ASCII):
        category = SHORT_NAMES.get(match[2], match[2])
        paths = tuple(f"/public_datasets/data/{path.format(category)}" for path in _AMAZON_FILES[match[1]])
        return Published("https://mcauleylab.ucsd.edu", paths, AMAZON_TERMS)
    raise InputError(
        f"Unknown data set {name!r}. Choose from: {', '.join(MOVIELENS)}, amazon-2018-magazines, "
        "amazon-2018-giftcards; or amazon-YEAR-Category, with 2014, 2018 or 2023 and the publisher's spelling, "
        "as in amazon-2023-All_Beauty."
    )


def download(name: str, folder: Path, mirror: str | None, progress: Progress) -> list[str]:
    """Returns the files' names. The folder appears only once all of them are whole."""
    source = published(name)
    try:
        if folder.exists():
            raise InputError(f"{folder} exists, and was left as it is. Use it with --data, or name another with --to.")
        progress.note(source.terms)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:
            (whole := Path(scratch) / "whole").mkdir()
            for path in source.paths:
                file = Path(scratch) / PurePosixPath(path).name
                _fetch(url := (mirror or source.origin).rstrip("/") + path, file, progress)
                _unpack(url, file, whole)
            whole.rename(folder)
    except OSError as error:
        raise InputError(f"Can't write {folder}: {error.strerror}. Free some space, or give --to.") from None
    return sorted(file.name for file in folder.iterdir())


def _fetch(url: str, file: Path, progress: Progress) -> None:
    try:
        with httpx2.stream(
            "GET", url, follow_redirects=True, timeout=60, headers={"accept-encoding": "identity"}
        ) as reply:
            if reply.status_code != 200:
                raise InputError(f"{url} answered with status {reply.status_code}. Check the name, or give --mirror.")
            megabytes = -(-int(reply.headers.get("content-length", 0)) // _MEGABYTE)
            with file.open("wb") as out:
                for done, chunk in enumerate(reply.iter_raw(_MEGABYTE), 1):
                    out.write(chunk)
                    progress.counting(f"Megabytes of {file.name}", done, max(done, megabytes))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise InputError(f"Can't download {url}: {one_line(str(error))}. Check the network, and try again.") from None


def _unpack(url: str, file: Path, folder: Path) -> None:
    """Members keep only their last name, so that no path in an archive leads out of the folder."""
    try:
        if file.suffix == ".gz":
            with gzip.open(file) as content:
                while content.read(_MEGABYTE):
                    pass
            file.rename(folder / file.name)
            return
        with zipfile.ZipFile(file) as archive:
            check_archive(url, archive, file.stat().st_size)
            for member in archive.infolist():
                name = re.split(r"[/\\:]", member.filename)[-1]
                if name and not name.startswith("."):
                    with archive.open(member) as packed, (folder / name).open("wb") as out:
                        shutil.copyfileobj(packed, out)
    except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"What came from {url} is damaged, or is not the data. Try again later.") from None
