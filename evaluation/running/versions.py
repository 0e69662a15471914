"""Packs as versions in the store: keeping one, finding one, and putting one back in a folder."""

import re
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.paths import user_path
from recflect.prompts.files import read_templates
from recflect.prompts.pack import SHIPPED, Pack, load_pack, open_pack, overwrite_pack, shipped_pack, write_pack
from recflect.prompts.template import MOST_SOURCE_CHARACTERS
from recflect.store.prompts import Version
from recflect.store.store import Store

SHORTEST_HASH = 4


def keep_version(store: Store, pack: Pack) -> Version:
    """Its parent is the pack that it is an edit of, or what its folder held before, or the shipped pack it inherits."""
    with store.transaction():
        parent = pack.edit_of or store.prompts.folders().get(pack.folder)
        if pack.folder and not parent:
            earlier = [each for each in store.prompts.all() if (each.line, each.task) == (pack.name, pack.task)]
            parent = (earlier[-1] if earlier else keep_version(store, shipped_pack(pack.parent, pack.task))).hash
        line = re.sub(r"\.v\d+$", "", pack.name)
        if line in SHIPPED and pack.edit_of:  # it belongs to the folder that holds an unedited copy, if one does
            copies = [Path(path).name for path, held in store.prompts.folders().items() if held == pack.edit_of]
            line = copies[-1] if copies else f"my-{line}"
        store.prompts.add(pack.hash, pack.document, line, pack.task, parent)
        if pack.folder:
            store.prompts.set_folder(pack.folder, pack.hash)
    return store.prompts.get(pack.hash)


def pack_of_version(store: Store, version: Version) -> Pack:
    return Pack.from_document(version.name, store.runs.templates(version.hash), version.task, version.hash)


def find_version(store: Store, name: str, may_be_line: bool = True) -> Version:
    """By its name, the start of its hash, or its line, which means the latest."""
    versions = store.prompts.all()
    of_line = [each for each in versions if may_be_line and each.line == name][-1:]
    by_hash = [each for each in versions if len(name) >= SHORTEST_HASH and each.hash.startswith(name)]
    found = [each for each in versions if each.name == name] or of_line or by_hash
    if len(found) > 1:
        raise InputError(f"{name!r} starts the hashes of {' and '.join(each.name for each in found)}. Give a name.")
    if not found:
        raise _unknown(name)
    return found[0]


def find_pack(name: str, db: str, task: str = "explanation", may_be_line: bool = True) -> Pack:
    """A folder, a shipped pack, or a stored version.

    A run is not given a line's latest version in place of a folder that is missing: it may be far from the folder's.
    """
    is_version = re.fullmatch(r".+\.v\d+|[0-9a-f]+", name)
    if name in SHIPPED or Path(name).is_dir() or not (is_version or may_be_line):
        return open_pack(name, task)
    if not user_path(db).exists():
        raise _unknown(name)
    with Store(db) as store:
        return pack_of_version(store, find_version(store, name, may_be_line))


def save_to_folder(store: Store, pack: Pack, folder: str) -> None:
    """Write the pack into a new folder, or over a pack. What that held is kept as a version first."""
    path = user_path(folder)
    if is_pack := bool(read_templates(path)):
        if (held := load_pack(str(path))).task != pack.task:
            raise InputError(f"{folder} holds a pack for the task {held.task}, and was left as it is. Name another.")
        if any(len(text) > MOST_SOURCE_CHARACTERS for text in held.templates.values()):
            raise InputError(
                f"{folder} holds a template that is too long to keep, and was left as it is. Name another."
            )
        keep_version(store, held)
    version = keep_version(store, pack)
    (overwrite_pack if is_pack else write_pack)(pack, str(path))
    store.prompts.set_folder(str(path.resolve()), version.hash)


def _unknown(name: str) -> InputError:
    return InputError(f"There is no folder or stored pack {name!r}. List the stored ones with: recflect prompts list")
