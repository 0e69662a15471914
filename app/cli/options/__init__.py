"""Flags that several commands share. Their values are checked in one place, by the job's settings."""

from collections.abc import Callable

import click

from recflect.cli.options.base import F, together
from recflect.cli.options.base import listed as listed
from recflect.cli.options.base import switch as switch
from recflect.cli.options.base import value as value
from recflect.cli.options.calling import batch_file as batch_file
from recflect.cli.options.calling import extra_body as extra_body
from recflect.cli.options.calling import models as models
from recflect.cli.options.calling import pace as pace
from recflect.cli.options.calling import ray as ray
from recflect.cli.options.measuring import gates as gates
from recflect.cli.options.measuring import metrics as metrics
from recflect.cli.options.measuring import scorer as scorer
from recflect.cli.options.measuring import scoring as scoring
from recflect.cli.options.reading import data as data
from recflect.cli.options.reading import histories as histories
from recflect.cli.options.reading import log as log
from recflect.cli.options.reading import reading as reading
from recflect.cli.options.reading import recommendations as recommendations

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
db = click.option("--db", metavar="FILE", help="The store. Default: recflect.db.")
stored = together(db, as_json)
run = click.argument("run", default="latest")


task = together(
    value("--task", "NAME", "What to write: explanation (the default), review, user-knowledge or item-knowledge."),
    switch("--knowledge", "First write knowledge of each user and item, and give it to the explanations."),
)
agents = listed(
    "--agents",
    "A,B",
    "Any of single-pass, reflective (the default two), faithful, self-critique, check-only, informed-pass, "
    "informed-reflective, best-of-n, filter, template, refresh, stale; "
    "module:name or file.py:name for your own; "
    "reflective+module:name for your own inside the reflect loop.",
)
cases = together(
    value("--users", "N", "How many users. Default: 8."),
    value("--pool", "all|tune|test", "Draw users from one fixed half: tune prompts on one, report on the other."),
    listed(
        "--perturbations",
        "A,B",
        "Any of noise, shuffle, dilution, drift, missing (the default five), next, dropout, corruption, instruction; "
        "module:name or file.py:name for your own; or none, for one text a user.",
    ),
    listed("--severities", "1,3,5", "From 1 to 5. Default: 3."),
    switch("--rotate", "As in the quick look, give each user one perturbation and one stranger."),
    switch("--full", "The paper's grid: 20 users and all five severities, 500 pairs an agent."),
    agents,
)
effort = together(
    value("--rounds", "N", "The most revisions of a draft. Default: 1."),
    value("--drafts", "N", "How many drafts best-of-n and filter write. Default: 3."),
)
prompts = value(
    "--prompts",
    "DIR",
    "A pack's folder, a stored version, natural (free prose) or built-in. Repeat it to compare.",
    True,
)
agent = together(
    effort,
    prompts,
    value(
        "--evidence",
        "keep|best|drivers",
        "Let a true draft keep the rows it chose, or have it cite the two steadiest, or the two that did most for the "
        "recommendation. Default: as the pack says.",
    ),
)
policy = value("--policy", "FILE", "What a text must be like to be shown, and which rows are private.")
reader = value(
    "--reader", "NAME", "What reads a text's claims: patterns, the default; or trained, if that is installed."
)
house_style = listed(
    "--house-style",
    "A,B",
    "The house rules that are on: all, none, or some of item-not-named, no-evidence, copies-history, repeats. "
    "Default: all; for audit, none.",
)
checking = together(
    policy,
    reader,
    value("--judge-model", "NAME", "A model that reads each text beside the data. It is looked for where --model is."),
    value("--judge-base-url", "URL", "The judge's server, if it is another."),
    value("--judge-api-key-env", "VAR", "The variable that holds the judge's key."),
    listed(
        "--judge-columns",
        "A,B",
        "Columns that a judge and a reflector may see beside those that the prompt uses, as in user.age,row.review.",
    ),
    house_style,
    listed("--rules", "A,B", "Rules of your own, each module:name or file.py:name."),
)


def subset(pool: str) -> Callable[[F], F]:
    return together(
        value("--users", "N", "How many users get knowledge. Default: 100."),
        value("--item-count", "N", "How many of the most popular items get knowledge. Default: 100."),
        value("--pool", "all|tune|test", f"Draw users from one fixed half. Default: {pool}."),
        value("--prompts", "DIR", "A pack of either knowledge task. Repeat it to give both.", True),
    )
