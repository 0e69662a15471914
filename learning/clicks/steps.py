"""`recflect ctr`: write or read the knowledge, then fit every backbone with each kind of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.extras import has_extra, require_extra
from recflect.core.progress import Progress
from recflect.core.text import counted, require_known
from recflect.data.dataset import Dataset
from recflect.evaluation.jobs.reporting import report_of_stages
from recflect.evaluation.report.model import Report
from recflect.evaluation.running.runner import Runner
from recflect.learning.clicks import controls, knowledge
from recflect.learning.clicks.features import Vectors, all_rows, make_folds
from recflect.learning.clicks.fitting import BACKBONES, LINEAR, Kind, fit_all
from recflect.learning.clicks.knowledge import NONE, SUBJECTS, TITLES, Piece
from recflect.learning.clicks.report import click_report
from recflect.learning.clicks.slices import ALL, FEWEST_OF_A_LABEL, has_both_labels, make_slices
from recflect.learning.clicks.split import Coverage, Split
from recflect.learning.clicks.texts import Texts, export, read_texts
from recflect.learning.jobs import ClickSettings


def ctr(runner: Runner, settings: ClickSettings) -> Report:
    progress = runner.progress
    backbones = _backbones(settings.backbones, progress)
    if settings.export and (Path(settings.export).exists() or not Path(settings.export).parent.is_dir()):
        raise InputError(f"Can't write {settings.export}. Give --export a new file in a folder that exists.")
    dataset = runner.dataset(settings)
    given = _given(dataset, settings, progress)
    coverage = given.coverage if given else Coverage.chosen(dataset, settings, settings.item_count, settings.subjects)
    split = Split.of(dataset, settings, coverage)
    folds = make_folds(split, settings.folds, settings.user_id)
    slices = make_slices(split, folds)
    if ALL not in slices or not all(has_both_labels(fold.training.label) for fold in folds):
        raise InputError(
            f"The training and test rows each need {FEWEST_OF_A_LABEL} likes and dislikes, from several users and "
            f"items. Use a larger log{', or --pool all' * (settings.pool != 'all')}."
        )

    titles = list(knowledge.title_pieces(split))
    if given:
        pieces, warnings = _with_titles(given.pieces, titles, split)
    else:
        knowledge.write_knowledge(runner, settings, dataset, split.subjects())
        pieces, warnings = [*titles, *knowledge.written_pieces(runner.store, runner.stages)], []
    pieces = knowledge.embedded(pieces, progress)

    seeds = range(settings.seed, settings.seed + settings.seeds)
    chances = fit_all(backbones, _kinds(pieces, split, settings.controls), folds, seeds, settings.jobs, progress)
    setup = {
        "runs": [run.id for run in runner.stages],
        "folds": settings.folds,
        "seeds": settings.seeds,
        "user_id": settings.user_id,
    }
    source = Path(settings.texts).name if settings.texts else settings.model_names
    report = replace(
        click_report(split, slices, chances, source, setup), warnings=[*warnings, *knowledge.warnings(pieces)]
    )
    if runner.stages:
        report = report_of_stages(runner.store, runner.stages, report)
    # Last, or after an interruption the same command would find its own file in the way.
    if settings.export:
        export(pieces, settings.export)
    return report


def _given(dataset: Dataset, settings: ClickSettings, progress: Progress) -> Texts | None:
    if not settings.texts:
        return None
    given = read_texts(settings.texts, dataset, settings, [each for each in SUBJECTS if each in settings.subjects])
    progress.note(given.summary)
    for warning in given.warnings:
        progress.warn(warning)
    return given


def _with_titles(given: Sequence[Piece], titles: Sequence[Piece], split: Split) -> tuple[list[Piece], list[str]]:
    """Put the titles before a table's pieces, with the table's own vectors where its titles are the same.

    A user's titles list the ratings that are kept from fitting and testing. So they also show whether a table's user
    texts were written under this split.
    """
    stored = {(each.subject, each.id, each.texts): each for each in given if each.knowledge == TITLES}
    unproved = sum(each.subject == "user" and ("user", each.id, each.texts) not in stored for each in titles)
    warnings = []
    if unproved:
        warnings.append(
            f"The texts of {counted(unproved, 'user')} may rest on ratings that are fitted or tested here, which would "
            "overstate their gain. Write them only from the ratings in each user's `titles` row of --export."
        )
    if count := int(split.authored.sum()):
        warnings.append(f"Set aside {counted(count, 'rating')} whose user wrote some of the item's text.")
    same = [stored.get((each.subject, each.id, each.texts)) for each in titles]
    lengths = {len(each.vector) for each in same if each and each.vector is not None}
    reused = [old or new for old, new in zip(same, titles, strict=True)] if lengths <= {knowledge.WIDTH} else titles
    return [*reused, *(each for each in given if each.knowledge != TITLES)], warnings


def _kinds(pieces: Sequence[Piece], split: Split, with_controls: bool) -> dict[str, Kind]:
    """Each kind of knowledge by name. The controls are made from the last, so they cover what it covers."""

    def fixed(vectors: Vectors | None) -> Kind:
        return lambda seed: vectors

    names = dict.fromkeys(each.knowledge for each in pieces)
    vectors = {name: knowledge.vectors_of(pieces, name, split.dataset) for name in names}
    kinds = {NONE: fixed(None)} | {name: fixed(each) for name, each in vectors.items()}
    if with_controls:
        *_, last = vectors.values()
        kinds[controls.PLANTED] = partial(controls.planted, last, all_rows(split))
        kinds[controls.SHUFFLED] = partial(controls.shuffled, last)
    return kinds


def _backbones(names: Sequence[str], progress: Progress) -> Sequence[str]:
    if not names and not has_extra("ctr"):
        progress.note('Only the logistic backbone runs. For the other six: pip install -c constraints.txt ".[ctr]"')
        return [LINEAR]
    chosen = list(dict.fromkeys(name.strip().lower() for name in names or BACKBONES))
    for name in chosen:
        require_known("backbone", name, BACKBONES)
        if name != LINEAR:
            require_extra("ctr", f"The {name} backbone")
    return chosen
