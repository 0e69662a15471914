"""Calls to a model: their cost in a line, and their exact messages."""

import json
from collections.abc import Sequence

from rich.text import Text

from recflect.core.calls import Call
from recflect.core.runs import total
from recflect.core.text import counted, without_owner
from recflect.tui.render.styles import HEADING, QUIET, WARN, lines, plain


def call_facts(*calls: Call) -> Text:
    """The models, tokens and time of these calls together."""
    replies, cached = [call.reply for call in calls], sum(call.cached for call in calls)
    read, written = total([r.prompt_tokens for r in replies]), total([r.output_tokens for r in replies])
    facts = [
        ", ".join(dict.fromkeys(without_owner(call.model) for call in calls)),
        f"{read or '?'} → {written or '?'} tokens",
        f"{sum(reply.seconds for reply in replies):.1f} s",
        "cached" if cached == len(calls) else f"{cached} cached" if cached else "sent",
    ]
    warnings = "".join(dict.fromkeys(f" ! {reply.warning}" for reply in replies if reply.warning))
    return Text.assemble(plain(" · ".join(filter(None, facts)), QUIET), plain(warnings, WARN))


def counted_calls(calls: Sequence[Call], noun: str) -> Text:
    failed = sum(call.reply.status == "error" for call in calls)
    return Text.assemble(
        (f"{counted(len(calls), noun)}: ", QUIET), call_facts(*calls), (f" ! {failed} failed" if failed else "", WARN)
    )


def messages(call: Call, limit: int | None = None) -> Text:
    turns = (lines(Text(message.role, HEADING), plain(message.content, limit=limit)) for message in call.messages)
    return lines(*turns, Text("parameters", HEADING), plain(json.dumps(call.reply.parameters), QUIET))


def exchanges(calls: Sequence[Call], limit: int | None = None) -> Text:
    """Each call's messages and raw reply. The calls share `limit`."""
    each = limit and max(limit // max(len(calls), 1), 200)
    return Text("\n\n").join(
        lines(
            Text.assemble((f"Call {number} of {len(calls)} ", "bold"), call_facts(call)) if len(calls) > 1 else None,
            messages(call, each),
            _reply(call, each),
        )
        for number, call in enumerate(calls, 1)
    )


def _reply(call: Call, limit: int | None) -> Text:
    reply = call.reply
    return lines(
        Text("reply", HEADING),
        plain(reply.raw or reply.error, limit=limit),
        lines(Text("reasoning", HEADING), plain(reply.reasoning, QUIET, limit)) if reply.reasoning else None,
    )
