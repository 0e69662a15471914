"""Flags that say which data is read, and how."""

import click

from recflect.cli.options.base import together, value

reading = together(
    value("--items", "PATH", "Item details, if they are in a file of their own."),
    value("--user-file", "PATH", "A table of users, whose columns prompts and agents can use."),
    value(
        "--columns",
        "ROLE=NAME,..",
        "Name columns that go unrecognised, or number them from 1: user, item, title, rating, time, categories, "
        "review, history.",
    ),
    value("--item-columns", "ROLE=NAME,..", "The same for the item file alone: item, title, categories, brand."),
    value(
        "--scale", "LOW-HIGH", "The rating scale, as in 1-5. Default: the data set's own, or the smallest that fits."
    ),
    value("--unrated", "VALUE,..", "Ratings that mean unrated, as in 0; or none. Default: told from the data."),
    value(
        "--drop",
        "COLUMN=VALUE,..",
        "Rows to leave out, beside returns, refunds and wishes. Give none to keep those.",
    ),
    value("--dates", "dmy|mdy|ymd", "How to read a date such as 01/02/24."),
    value("--timezone", "NAME", "For times with no zone or an unclear one, as in Asia/Kolkata. Default: UTC."),
    value("--order", "oldest-first|newest-first", "How the log runs where times tie or are absent."),
    value("--encoding", "NAME", "For text files that are not Unicode, as in cp1252."),
)
recommendations = together(
    value("--recommendations", "PATH", "The items to explain: user, item, and a rank or score."),
    value("--recommendation-columns", "ROLE=NAME,..", "As --columns, for that file alone: user, item, rank, score."),
    value("--pick", "COLUMN=VALUE,..", "The recommendations to use, if the file has several recommenders'."),
)
log = together(value("--data", "PATH", "An interaction log, or a folder that holds one. Default: synthetic."), reading)
histories = together(
    log,
    value("--window", "N", "Rows in a history. Default: the latest 20; 5 for reviews, 10 for knowledge."),
    click.option("--ratings/--no-ratings", default=None, help="Show the ratings to the model. Default: on."),
    value("--seed", "N", "Decides the users, the perturbations and the sampling. Default: 0."),
)
data = together(
    histories,
    recommendations,
    value("--recommender", "NAME", "neighbours (the default), ease, or module:name: from a history to scores by id."),
)
