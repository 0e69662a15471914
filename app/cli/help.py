"""The order of `--help`: commands by what they are for, and flags by what they are about."""

import click

# Each is the function of its name, in the file of its name.
COMMANDS = {
    "Inspect traces": ("tui", "runs", "cases", "show", "explain"),
    "Compare agents": ("compare", "report", "diff", "resume", "rescore"),
    "Improve a prompt": ("prompts", "stress"),
    "Check and write texts for a product": ("audit", "generate"),
    "Data and stores": ("data", "batch", "export", "delete", "score"),
    "Other studies": ("reviews", "ctr", "teach", "train", "run"),
}
MAIN = "Main options"
# A flag that is not listed here is one that most runs need, or that only its command has.
SECTIONS = {
    "Reading the data": "items user-file columns item-columns scale unrated drop dates timezone order encoding "
    "recommendation-columns pick",
    "Choosing the cases": "window ratings seed recommender task knowledge pool severities rotate full suite",
    "Writing and reflecting": "rounds drafts evidence reflector-model reflector-base-url reflector-api-key-env "
    "temperature frequency-penalty max-tokens extra-body",
    "Checking the texts": "reader judge-base-url judge-api-key-env judge-columns house-style rules",
    "Scores and gates": "scorer weights embeddings metrics fail-under fail-over",
    "Speed and cost": "concurrency timeout retries budget price cache exact ray batch-file",
    "Output": "db json langsmith help",
}
_SECTION_OF = {f"--{flag}": section for section, flags in SECTIONS.items() for flag in flags.split()}


def section_of(flag: click.Parameter) -> str:
    return _SECTION_OF.get(max(flag.opts, key=len), MAIN)


class SectionedCommand(click.Command):
    """A command with many flags."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = [(section_of(flag), record) for flag in self.get_params(ctx) if (record := flag.get_help_record(ctx))]
        for section in (MAIN, *SECTIONS):
            if rows := [record for of, record in records if of == section]:
                with formatter.section(section):
                    formatter.write_dl(rows)


class SectionedGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for purpose, names in COMMANDS.items():
            with formatter.section(purpose):
                formatter.write_dl([(f"{name:8}", self.commands[name].get_short_help_str(200)) for name in names])
