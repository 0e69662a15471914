"""Finding prompt packs, on disk or in the store, and proving that they render."""

from collections.abc import Mapping
from pathlib import Path

from recflect.agents.explanation.task import Explanation
from recflect.agents.specs import AGENTS
from recflect.core.errors import InputError
from recflect.core.records import Brief, Catalogue, Item, Row, Scale
from recflect.core.settings import Settings
from recflect.core.trace import Finding
from recflect.prompts.pack import Pack, load_pack
from recflect.store.store import Store


def load_packs(settings: Settings) -> list[Pack]:
    packs = [load_pack(None if folder == "built-in" else folder) for folder in settings.prompts or ("built-in",)]
    for pack in packs:
        check_pack(pack)
    return list({pack.hash: pack for pack in packs}.values())


def check_pack(pack: Pack) -> None:
    """Render every template on a made-up case, so that a mistake shows before a model is paid."""
    rows = tuple(Row(Item(name, name, ("Jazz",)), 5, 0) for name in ("Blue Hour", "Harbour Lights"))
    variables = Explanation(Catalogue()).variables(Brief(rows, Item("new", "Night Ferry", ("Jazz",)), Scale(1, 5)))
    about = {
        "draft": "A draft.",
        "outline": "A _.",
        "findings": (Finding("code", "A finding."),),
        "cited": variables["history"],
    }
    for spec in AGENTS.values():
        extras: tuple[tuple[str | None, Mapping[str, object]], ...] = (
            (spec.reason, {}),
            (spec.critique, about),
            (spec.refine, {**about, "critique": "A critique.", "notes": ["A note."]}),
            (spec.pick, {"drafts": [about, about]}),
        )
        for template, extra in extras:
            if template:
                pack.render(template, {**variables, **extra})


def stored_packs(db: str) -> list[tuple[Pack, list[int]]]:
    """Each pack that a run has used, newest first, with those runs."""
    if not Path(db).expanduser().exists():
        return []
    with Store(db) as store:
        used: dict[tuple[str, str], list[int]] = {}
        for run in store.runs.all():
            for pack in dict.fromkeys((arm.pack_name, arm.pack) for arm in run.arms):
                used.setdefault(pack, []).append(run.id)
        return [(Pack(name, store.runs.templates(pack)), runs) for (name, pack), runs in used.items()]


def find_pack(name: str, db: str) -> Pack:
    """A folder, else the newest stored pack with this name or the start of this hash."""
    if name == "built-in" or Path(name).is_dir():
        return load_pack(None if name == "built-in" else name)
    for pack, _ in stored_packs(db):
        if name == pack.name or (len(name) >= 4 and pack.hash.startswith(name)):
            return pack
    raise InputError(f"There is no folder or stored pack {name!r}. List the stored ones with: recflect prompts list")
