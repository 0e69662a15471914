"""Opening the packs of a run, and proving that they render."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from recflect.agents.entries import AllColumns
from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS
from recflect.agents.tasks import TASKS
from recflect.core.arms import Arm
from recflect.core.audit import Finding
from recflect.core.calls import Message
from recflect.core.errors import InputError
from recflect.core.options.cases import HistoryOptions, TaskName
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Case, Catalogue, ColumnNames, Inputs, Item, Knowledge, Row, Scale
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.core.shell import quoted
from recflect.core.trace import Node, Step
from recflect.evaluation.running.arms import agents_for
from recflect.evaluation.running.versions import find_pack
from recflect.prompts.pack import Pack, built_in_pack
from recflect.store.store import Store

if TYPE_CHECKING:
    from recflect.data.dataset import Dataset

NO_COLUMNS = ColumnNames()


def load_packs(db: str, settings: Settings, dataset: "Dataset | None") -> list[Pack]:
    """Open and check the packs of a run. With no data set, they may use any column."""
    folders = settings.prompts or ("built-in",)
    packs = [find_pack(folder, db, settings.task, may_be_line=False) for folder in folders]
    for pack in packs:
        if pack.task != settings.task:
            raise InputError(
                f"The pack {pack.name} is for the task {pack.task}, and this run's is {settings.task}. "
                f"Make one with: recflect prompts init DIR --task {settings.task}"
            )
        check_pack(pack, dataset.column_names if dataset else None)
        if not (dataset and settings.part(HistoryOptions).has_recommender(dataset.recommendations)):
            _refuse_drivers(settings, pack, dataset)
    return list({pack.hash: pack for pack in packs}.values())


def notices(packs: Iterable[Pack]) -> Iterator[str]:
    for pack in (each for each in packs if each.left_out):
        yield (
            f"{pack.name} names no parent in pack.toml, so it is read as a pack of an earlier release: its unedited "
            f"{', '.join(f'{name}.txt' for name in pack.left_out)} give way to those of {pack.parent}. "
            f"To see and edit what is used: recflect prompts init NEW --from {quoted(pack.folder)}"
        )


def _refuse_drivers(settings: Settings, pack: Pack, dataset: "Dataset | None") -> None:
    specs = (AGENTS.get(agent.partition("+")[0]) for agent in settings.agents)
    if any(spec and spec.evidence_under(settings.evidence, pack) == "drivers" for spec in specs):
        cure = "Add --recommender module:name, the function behind --recommendations, or use" if dataset else "Use"
        raise InputError(
            "The agent faithful and the evidence policy drivers need a recommender, to learn which rows drove the "
            f"item, and there is none here. {cure} reflective with --evidence best or keep."
        )


def load_packs_for(db: str, settings: Settings, dataset: "Dataset", tasks: list[TaskName]) -> dict[TaskName, Pack]:
    """For a job of several tasks: the pack given for each, or else the built-in one."""
    given = [find_pack(folder, db, may_be_line=False) for folder in settings.prompts or () if folder != "built-in"]
    if len({pack.task for pack in given} & set(tasks)) < len(given):
        raise InputError(f"Give --prompts at most one pack for each of these tasks: {', '.join(tasks)}.")
    for pack in given:
        check_pack(pack, dataset.column_names)
    return {task: next((pack for pack in given if pack.task == task), built_in_pack(task)) for task in tasks}


def check_pack(pack: Pack, columns: ColumnNames | None = NO_COLUMNS) -> None:
    """Render every template on a made-up case, so that a mistake shows before a model is paid.

    `columns` are those that the data has beyond the standard ones. With None they are unknown, and any name passes.
    """
    of_items, of_rows, of_users = (
        [AllColumns((name, "1") for name in each) for each in columns] if columns else [()] * 3
    )
    items = [Item(name, name, ("Jazz",), (), of_items) for name in ("Blue Hour", "Harbour Lights", "Night Ferry")]
    rows = tuple(Row(item, 5, 0, "Lovely.", of_rows) for item in items[:2])
    inputs = Inputs(rows, items[2], Scale(1, 5), (), 4, rows, rows, Knowledge("A.", "B."), of_users, drivers=(0, 1))
    task = TASKS[pack.task](Catalogue(), CheckOptions())
    for agent in agents_for(pack.task):
        # Plainly English, or the language identifier would be loaded for it.
        likely_prompts(Prompter(inputs, task, AGENTS[agent], pack), '"Blue Hour" is the draft that they wrote.')


def check_edit(old: Pack, new: Pack, cases: Sequence[Case]) -> None:
    """Check an edited pack against the columns of these cases, unless the old one uses a column that is blank there."""
    try:
        check_pack(old, columns := columns_in(cases))
    except InputError:
        return check_pack(new, None)
    return check_pack(new, columns)


def columns_in(cases: Sequence[Case]) -> ColumnNames:
    rows = [row for case in cases for row in case.history]
    items = (*(case.item for case in cases), *(row.item for row in rows))
    cells = [each.columns for each in items], [row.columns for row in rows], [case.inputs.profile for case in cases]
    return ColumnNames(*(tuple({name: 0 for each in part for name, _ in each}) for part in cells))


def likely_prompts(prompter: Prompter, draft: str) -> dict[Node, tuple[Message, ...]]:
    """The messages of each step that an agent has, if its draft were this text and were rejected."""
    first = Step("reason", draft)
    audit = prompter.task.check(draft, prompter.inputs)
    findings = (*audit.findings, Finding("example", "It is false.", span=draft))
    review = Step("reflect", "A critique.", None, findings, audit.rows, "reject", "reject")
    earlier: dict[Node, list[Step]] = {"reason": [], "reflect": [first], "refine": [first, review], "pick": [first] * 2}
    return {node: prompter.messages(node, steps) for node, steps in earlier.items() if prompter.has_template(node)}


def pack_of(store: Store, run: Run, arm: Arm) -> Pack:
    return Pack.from_document(arm.pack_name, store.runs.templates(arm.pack), run.settings.task, arm.pack)
