"""What the operating system refuses ends with status 2 and its cause."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from recflect.core import shell

LONG = "x" * 300


@pytest.mark.parametrize(
    "command",
    [
        ("compare", "--data", LONG),
        ("compare", "--prompts", LONG),
        ("compare", "--db", LONG),
        ("prompts", "optimize", "--out", LONG),
        ("prompts", "optimize", "--out", f"new/{LONG}"),
    ],
    ids=range(5),
)
def test_a_name_that_is_too_long(server, cli, command):
    assert os.strerror(errno.ENAMETOOLONG) in cli(*command, *server.flags, status=2).stderr
    assert not server.requests
    assert not Path("new").exists()


def test_a_search_that_could_not_save_its_pack_makes_no_call(server, cli):
    Path("file").touch()
    assert "file/best" in cli("prompts", "optimize", *server.flags, "--out", "file/best", status=2).stderr
    assert not server.requests


def test_a_file_in_the_place_of_the_locks(server, cli):
    Path("recflect.db.locks").touch()
    assert "recflect.db.locks" in cli("explain", *server.flags, status=2).stderr
    Path("recflect.db.locks").unlink()
    cli("resume")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", [["--help"], ["runs", "--json"]])
def test_output_to_a_full_disk(command):
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(
            [sys.executable, "-m", "recflect", *command], stdout=full, stderr=subprocess.PIPE, text=True
        )
    [line] = ended.stderr.splitlines()
    assert (ended.returncode, os.strerror(errno.ENOSPC) in line) == (2, True)


def test_an_old_sqlite_is_named(server, cli, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 31, 1))
    assert "3.35" in cli("explain", *server.flags, status=2).stderr


def test_a_windows_path_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", True)
    path = r"C:\My data\log.csv"
    assert shell.split_command(rf"--data {shell.quoted(path)} --db a\b.db") == ["--data", path, "--db", r"a\b.db"]
