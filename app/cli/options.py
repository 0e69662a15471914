"""Flags that several commands share. Their values are checked in one place, by `Settings`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from recflect.core.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def value(name: str, metavar: str, text: str, multiple: bool = False) -> Callable[[Any], Any]:
    return click.option(name, metavar=metavar, help=text, multiple=multiple)


def switch(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, default=None, help=text)


def _db(ctx: click.Context, parameter: click.Parameter, given: str | None) -> str:
    from recflect.core.settings import read_settings_file
    from recflect.store.store import DEFAULT_DB

    return given or str(read_settings_file().get("db", DEFAULT_DB))


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
db = click.option("--db", metavar="FILE", callback=_db, help="The store. Default: recflect.db.")
stored = _together(db, as_json)
run = click.argument("run", default="latest")
fail_under = value(
    "--fail-under", "METRIC=X", "Exit 1 if any agent's mean is lower; or AGENT:METRIC=X. Repeatable.", True
)

reading = _together(
    value("--items", "PATH", "Item details, if they are in a file of their own."),
    value(
        "--columns",
        "ROLE=NAME,..",
        "Name columns that go unrecognised: user, item, title, rating, time, categories, review.",
    ),
    value(
        "--scale", "LOW-HIGH", "The rating scale, as in 1-5. Default: the data set's own, or the smallest that fits."
    ),
    value("--dates", "dmy|mdy", "How to read a date such as 01/02/2024."),
    value("--encoding", "NAME", "Of text files that are not Unicode, as in cp1252."),
)
data = _together(
    value("--data", "PATH", "An interaction log, or a folder that holds one. Default: synthetic."),
    reading,
    value("--recommendations", "PATH", "The items to explain: user, item, and a rank or score."),
    value("--window", "N", "Rows in a history. Default: the latest 20; 5 for reviews, 10 for knowledge."),
    click.option("--ratings/--no-ratings", default=None, help="Show the ratings to the model. Default: on."),
    value("--seed", "N", "Decides the users, the perturbations and the sampling. Default: 0."),
)
task = _together(
    value("--task", "NAME", "Of explanation (the default), review, user-knowledge, item-knowledge."),
    switch("--knowledge", "First write knowledge of each user and item, and give it to the explanations."),
)
cases = _together(
    value("--users", "N", "How many users. Default: 8."),
    value("--pool", "all|tune|test", "Draw users from one fixed half: tune prompts on one, report on the other."),
    value(
        "--perturbations", "A,B", "Of noise, shuffle, dilution, drift, missing (the default five), dropout, corruption."
    ),
    value("--severities", "1,3,5", "From 1 to 5. Default: 3."),
    switch("--rotate", "As in the quick look, give each user one perturbation and one stranger."),
    switch("--full", "The paper's grid: 20 users and all five severities, 500 pairs an agent."),
    value(
        "--agents",
        "A,B",
        "Of single-pass, reflective (the default two), self-critique, check-only, informed-pass, "
        "informed-reflective, best-of-n, filter; or module:name for your own.",
    ),
)
effort = _together(
    value("--rounds", "N", "The most revisions of a draft. Default: 1."),
    value("--drafts", "N", "How many drafts best-of-n and filter write. Default: 3."),
)
agent = _together(effort, value("--prompts", "DIR", "A prompt pack, or built-in. Repeat it to compare packs.", True))
pace = _together(
    value("--concurrency", "N", "The most requests in flight. Default: 8 for a server, 1 embedded."),
    value("--timeout", "SECONDS", "For one request. Default: 180."),
    value("--retries", "N", "For one request. Default: 4."),
    value("--budget", "X", "Stop, resumably, once the run has spent this much at its prices."),
)
models = _together(
    value(
        "--model",
        "NAME",
        "A Hugging Face name, folder or GGUF file to run here; openai:NAME; or the model of --base-url. "
        "compare and reviews take several. Default: HuggingFaceTB/SmolLM2-360M-Instruct.",
        multiple=True,
    ),
    value("--base-url", "URL", "An OpenAI-compatible server."),
    value("--api-key-env", "VAR", "The environment variable that holds that server's key."),
    value("--reflector-model", "NAME", "The model that critiques. Default: the one that writes."),
    value("--reflector-base-url", "URL", "The reflector's server, if it is another."),
    value("--reflector-api-key-env", "VAR", "The variable that holds the reflector's key."),
    value("--temperature", "T", "Default: 0."),
    value("--frequency-penalty", "X", "Against repeating words. Default: 0, and 0.5 for reviews."),
    value("--max-tokens", "N", "The longest answer. Default: 1024 for a server, 160 embedded."),
    pace,
    value("--price", "[MODEL=]IN,OUT", "Of a million tokens, as in 0.15,0.60. Repeatable.", multiple=True),
    click.option("--cache/--no-cache", default=None, help="Use stored replies again. Default: on."),
    switch("--exact", "Make the embedded engine repeat itself exactly. Slower."),
    switch("--langsmith", "Send traces to LangSmith, which is otherwise off whatever the environment says."),
)
scorer = _together(
    value("--scorer", "paper|reference", "The paper's description of the metrics (default), or its released code's."),
    value("--weights", "S,K,T,L", "Of semantic, keyword, structure and length. Default: 0.4,0.25,0.2,0.15."),
)
scoring = _together(scorer, switch("--embeddings", "Also compare MiniLM embeddings (a 90 MB download)."))


def subset(pool: str) -> Callable[[F], F]:
    return _together(
        value("--users", "N", "How many users: those who have rated most of the items. Default: 100."),
        value("--item-count", "N", "How many of the most popular items. Default: 100."),
        value("--pool", "all|tune|test", f"Draw users from one fixed half. Default: {pool}."),
        value("--prompts", "DIR", "A pack of either knowledge task. Repeat it to give both.", True),
    )


def settings_from(flags: dict[str, Any]) -> "Settings":
    """Flags over `recflect.toml` over the defaults."""
    from recflect.core.settings import make_settings, read_settings_file

    in_file = {name: each for name, each in read_settings_file().items() if name != "db"}
    return make_settings({name: each for name, each in flags.items() if each != ()}, in_file)
