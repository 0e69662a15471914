"""The optional groups of heavy dependencies."""

from importlib.util import find_spec

from recflect.core.errors import InputError

EXTRAS = {
    "optimize": ("gepa",),
    "train": ("torch", "transformers", "peft"),
    "ctr": ("torch", "torch_rechub"),
    "ray": ("ray",),
}


def has_extra(name: str) -> bool:
    return all(map(find_spec, EXTRAS[name]))


def require_extra(name: str, purpose: str) -> None:
    if not has_extra(name):
        raise InputError(
            f"{purpose} needs the {name} extra ({', '.join(EXTRAS[name])}). "
            f'In your copy of Recflect, run: pip install -c constraints.txt ".[{name}]"'
        )
