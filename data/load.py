"""Load the data set that the options name, with a warning for everything that was dropped or assumed."""

from dataclasses import replace

from recflect.core.errors import InputError
from recflect.core.options.data import DataOptions
from recflect.data.dataset import Dataset
from recflect.data.reading import joining, recommendations
from recflect.data.reading.columns import ITEM_ROLES, RECOMMENDATION_ROLES, expecting, parse_mapping, resolve
from recflect.data.reading.files import read_table
from recflect.data.reading.items import Items
from recflect.data.reading.layouts import read_layout
from recflect.data.reading.log import read_log
from recflect.data.reading.users import read_profiles
from recflect.data.synthetic import synthetic_shop


def load_dataset(options: DataOptions) -> Dataset:
    if options.data == "synthetic":
        if options.items or options.recommendations:
            raise InputError("--items and --recommendations go with a log of your own. Name that log with --data.")
        dataset = synthetic_shop(options.seed)
    else:
        dataset = _read(options)
    if not options.user_file:
        return dataset
    profiles = read_profiles(options.user_file, dataset.users, parse_mapping(options.columns), options.encoding)
    reading, warnings = {**dataset.reading, **profiles.reading}, (*dataset.warnings, *profiles.warnings)
    return replace(dataset, profiles=profiles.rows, reading=reading, warnings=warnings)


def _read(options: DataOptions) -> Dataset:
    """--columns names the columns of every file, but counts only the log's. The other two flags lie over it."""
    shared = parse_mapping(options.columns)
    of_items = parse_mapping(options.item_columns, joining.FLAG, ITEM_ROLES)
    of_offers = parse_mapping(options.recommendation_columns, recommendations.FLAG, RECOMMENDATION_ROLES)
    layout = read_layout(options, shared, of_items)
    offers = None
    if options.recommendations:
        offers = read_table(options.recommendations, options.encoding, expecting(of_offers, shared))
    elsewhere = [name for source in (layout.items, offers) if source and not source.headless for name in source.columns]
    log = read_log(layout, resolve(layout.logs[0], {**layout.columns, **shared}, "--columns", elsewhere), options)

    recommended = None
    if offers:
        mapping = shared | resolve(offers, of_offers, recommendations.FLAG)
        recommended = recommendations.read_recommendations(offers, mapping, options.pick or (), log)
    if layout.items:
        of_items = shared | resolve(layout.items, {**layout.item_columns, **of_items}, joining.FLAG)
    items = joining.join_items(layout.items, of_items, log, recommended.items if recommended else Items())
    warnings, unknown = [*log.warnings, *items.warnings], []
    if offers and recommended:
        unknown = recommendations.unknown_items(recommended, log, items)
        warnings += recommendations.unjoined(unknown, recommended, log, offers.path.name)

    dataset = Dataset.build(layout.title, layout.name, log.scale, log.rows, list(items.by_id.values()), warnings)
    reading = log.reading | items.reading | ({"not read": ", ".join(layout.ignored)} if layout.ignored else {})
    ranked = recommended.ranked if recommended else None
    split_by = recommended.split_by if recommended else ""
    return replace(
        dataset, reading=reading, recommendations=ranked, unknown_items=frozenset(unknown), split_by=split_by
    )
