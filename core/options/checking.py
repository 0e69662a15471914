"""What a text is checked for."""

from recflect.core.options.base import Commas, Options


class CheckOptions(Options):
    """`house_style` names the house rules that are on, or is "all" or "none". `rules` are the user's own."""

    house_style: Commas[str] = ("all",)
    rules: Commas[str] | None = None
