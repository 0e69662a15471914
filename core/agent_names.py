"""What an agent's name says of it. No code is imported to find out."""

import re

from recflect.core.registry import installed, is_in_memory, short_name

BASELINE, TEACHER, TEMPLATE, AS_GIVEN = "single-pass", "teacher", "template", "as-given"
REFRESH, STALE = "refresh", "stale"


def split_agent(reference: str) -> tuple[str, str]:
    """The reflect loop, if any, and the agent inside it: reflective+mine:agent is ("reflective", "mine:agent")."""
    found = re.fullmatch(r"([a-z][a-z-]+)\+([^+].*)", reference)
    return (found[1], found[2]) if found else ("", reference)


def built_in_part(reference: str) -> str:
    """The loop around an own agent, or else the name itself."""
    return split_agent(reference)[0] or reference


def is_control(reference: str) -> bool:
    """Whether it only shows what a score is worth, and so never wins."""
    return built_in_part(reference) in (TEMPLATE, STALE)


def gets_previous_text(reference: str) -> bool:
    """Whether a comparison hands it its own text for the clean history."""
    return built_in_part(reference) in (REFRESH, STALE)


def is_own_agent(reference: str) -> bool:
    """Whether the user's own agent writes the first draft."""
    _, name = split_agent(reference)
    return ":" in name or name in installed("agent")


def calls_model(reference: str) -> bool:
    """Whether Recflect calls a model for this agent. For the user's own, only as in reflective+module:name."""
    return bool(split_agent(reference)[0]) if is_own_agent(reference) else reference not in (TEMPLATE, AS_GIVEN)


def agent_label(reference: str) -> str:
    """What reports call an agent: a Python object goes by its name, and any other as it was written."""
    loop, name = split_agent(reference)
    if not is_in_memory(name):
        return reference
    return f"{loop}+{short_name(name)}" if loop else short_name(name)
