"""Read the pairs of texts that `recflect score` compares."""

from recflect.core.errors import InputError
from recflect.data.reading.columns import key, listed
from recflect.data.reading.files import EmptyFile, read_table
from recflect.data.reading.source import LINE, Expected

_SIDES = ("original", "perturbed")
_SHAPE = 'Each row must be like {"original": "text", "perturbed": "text"}.'


def read_pairs(path: str, encoding: str | None = None) -> list[tuple[str, str]]:
    try:
        source = read_table(path, encoding, Expected(usual=_SIDES, prose=_SIDES))
    except EmptyFile:
        return []
    sides = []
    for side in _SIDES:
        found = [source.frame[name] for name in source.columns if key(name) == side]
        if len(found) != 1:
            raise InputError(
                f'{source.path}, {source.unit} 1: there must be one "{side}" among: {listed(source.columns)}. {_SHAPE}'
            )
        # An empty cell is an empty text, but JSON can tell that from none.
        if source.form.startswith("JSON") and found[0].has_nulls():
            line = source.frame[LINE].filter(found[0].is_null())[0]
            raise InputError(f'{source.path}, {source.unit} {line}: there is no text under "{side}". {_SHAPE}')
        sides.append(found[0].fill_null(""))
    pairs = list(zip(*sides, strict=True))
    return pairs if source.form.startswith("JSON") else [pair for pair in pairs if any(pair)]
