"""From the user's settings to a data set, with a warning for everything that was dropped or assumed."""

from dataclasses import replace
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.options.data import DataOptions
from recflect.data.dataset import Dataset
from recflect.data.reading.columns import parse_mapping
from recflect.data.reading.items import Items
from recflect.data.reading.joining import join_items
from recflect.data.reading.layouts import read_layout
from recflect.data.reading.log import read_log
from recflect.data.reading.recommendations import read_recommendations
from recflect.data.synthetic import synthetic_shop


def load_dataset(settings: DataOptions) -> Dataset:
    if settings.data == "synthetic":
        if settings.items or settings.recommendations:
            raise InputError("--items and --recommendations go with a log of your own. Name that log with --data.")
        return synthetic_shop(settings.seed)
    path, mapping = Path(settings.data).expanduser(), parse_mapping(settings.columns)
    items_path = Path(settings.items).expanduser() if settings.items else None
    layout = read_layout(path, items_path, settings.encoding, mapping)
    log = read_log(layout, mapping, settings.scale, settings.dates)
    recommended, described = None, Items()
    if settings.recommendations:
        recommended, described = read_recommendations(Path(settings.recommendations), mapping, settings.encoding)
    items = join_items(layout, mapping, log, described)
    warnings = [*log.warnings, *items.warnings]
    dataset = Dataset.build(path.resolve().name, layout.name, log.scale, log.rows, list(items.by_id.values()), warnings)
    reading = log.reading | items.reading | ({"not read": ", ".join(layout.ignored)} if layout.ignored else {})
    return replace(dataset, reading=reading, recommendations=recommended)
