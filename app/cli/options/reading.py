"""Flags that say which data is read, and how."""

import click

from recflect.cli.options.base import together, value

reading = together(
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
data = together(
    value("--data", "PATH", "An interaction log, or a folder that holds one. Default: synthetic."),
    reading,
    value("--recommendations", "PATH", "The items to explain: user, item, and a rank or score."),
    value("--recommender", "NAME", "neighbours (the default), or module:name: from a history to scores by item id."),
    value("--window", "N", "Rows in a history. Default: the latest 20; 5 for reviews, 10 for knowledge."),
    click.option("--ratings/--no-ratings", default=None, help="Show the ratings to the model. Default: on."),
    value("--seed", "N", "Decides the users, the perturbations and the sampling. Default: 0."),
)
