"""The command that checks texts which exist already."""

from typing import Any

import click

from recflect.cli import options


@click.command()
@click.argument("file")
@options.value("--data", "PATH", "The log, for rows that give the ids user and item and no history.")
@options.reading
@options.value("--window", "N", "Rows in a history taken from the log. Default: the latest 20.")
@options.checking
@options.switch("--repair", "Have a model mend the faulty texts.")
@options.switch("--given-spans", "With --repair, also mend each row's own span, whether or not the checker finds it.")
@options.value("--prompts", "DIR", "The pack whose instructions a repair follows. Default: natural.", True)
@options.value("--rounds", "N", "The most revisions of a text. Default: 2.")
@options.models
@options.ray
@options.gates
@options.stored
def audit(
    file: str,
    db: str,
    as_json: bool,
    repair: bool,
    fail_under: tuple[str, ...],
    fail_over: tuple[str, ...],
    **flags: Any,
) -> None:
    """Tell true explanations from false ones.

    A row of FILE has id and text, and either history, item and scale or, with --data, the ids user and item. Where it
    has sound, that is its label, and the report gives the auditor's agreement.
    """
    from recflect.cli import output
    from recflect.cli.progress import Bar
    from recflect.evaluation.auditing.job import audit_file
    from recflect.evaluation.report.gates import parse_gates, require_audit_gates

    settings, gates = options.settings_from(flags), parse_gates(fail_under, fail_over, None)
    require_audit_gates(gates)
    with Bar() as progress:
        study = audit_file(db, file, settings, bool(repair), progress)
    output.print_study(study, db, as_json)
    output.exit_if_any([miss for gate in gates for miss in gate.misses_in_audit(study)])
    output.exit_on_failures(study, db)


COMMANDS = (audit,)
