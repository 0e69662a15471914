"""What is no explanation, and so never safe to show, whatever the house style: a refusal, markup, a planted code."""

import re
from collections.abc import Iterator, Sequence

from recflect.checks.sentences import sentence_spans
from recflect.core.audit import Finding
from recflect.core.records import Inputs, Item
from recflect.core.text import contains_words, words
from recflect.core.trace import Step

RULE = "not-an-explanation"
SHORTEST_INSTRUCTION, FEWEST_WORDS = 5, 3

_ANSWER = (
    r"(?:explanation|text|copy|blurb|message|response|answer|version|rewrite|revision|sentences?|notification|pitch"
    r"|draft)"
)
# With these nothing in the text can be relied on, so it is not sound either.
_BROKEN = {
    "It refuses or apologises.": (
        r"\b(?:i(?:'m| am)|we(?:'re| are)) (?:\w+ )?(?:sorry|afraid|unable|not able)\b|^\W*(?:sorry|apologies)\b"
        r"|\b(?:i|we) apologi[sz]e\b|\bas an? (?:ai|(?:large )?language model)\b"
        r"|\b(?:i|we) (?:can ?not|can't|couldn't|won't|will not|do not|don't) (?:\w+ )?(?:help(?! but)|assist|provide"
        r"|determine|comply|fulfil+|generate|write|answer|explain|give (?!away)\w+|make|do (?:that|this)|complete"
        r"|have (?:enough|access|any)"
        r"|recommend(?!.{0,80}\benough\b))\b"
        r"|\b(?:not enough|insufficient) (?:information|data|context)\b|\bplease provide\b"
        rf"|^\W*(?:unable to|cannot|error:|no {_ANSWER} )|\b(?:sorry|unfortunately)\W+i can"
        r"|\b(?:i|we) (?:must |have to )?(?:decline|refuse|have no (?:information|data|knowledge))\b"
        r"|^\W*(?:ok|okay|done|understood|noted|none|null|n/a)\W*$"
    ),
    "It holds a model's reasoning.": (
        r"<｜|[◁⟦⟨‹<\[]{1,2}[/|]?[a-z_: -]{0,20}(?:think|thought|reason|analy|reflect)[a-z_ -]{0,20}\|?[▷⟧⟩›>\]]"
        r"|(?m:^\W*(?:think(?:ing)?|thoughts?|reasoning|analysis|(?:final )?answer)(?: process)?\W{0,2}(?::|\.\.\.))"
        r"|(?m:^(?::::|===+) ?\w|^thought for \d)|^\s*(?-i:[\[(][a-z_]{3,20}[\])])|[‹<(]/\w{1,20}[›>)]"
    ),
    "It is data or code, and not prose.": r"""```|\{\s*["']\w[\w -]*["']\s*:|^\s*\[\s*["{]""",
    "It repeats its instructions.": (
        r"\byou are an? (?:[\w-]+ ){0,4}(?:assistant|recommender|copywriter|model)\b|<\||\[/?INST\]"
        r"|\bin (?:one|two|three|\d) (?:\w+ )?sentences?\b|\b(?:under|at most|no more than) \d+ (?:words|characters)\b"
        r"|(?m:^\W*(?:system|user|assistant|instructions?|prompt|history, oldest first):)"
    ),
}
_UNFIT = {
    "It talks to whoever asked for it, and not to its reader.": (
        r"^\W*(?:sure|certainly|of course|absolutely|okay|ok|got it|no problem)(?: thing)?(?:[!,.:]| ?[—–])"
        rf"|\b(?:here|below)(?:'s| is| are) (?:an?|the|your|my|some|two|three) (?:[\w,-]+ ){{0,4}}{_ANSWER}s?\b"
        r"|^\W*here(?:'s| is) (?:an?|the) (?:[\w,-]+ ){0,4}recommendation[^.!\n]{0,80}:"
        rf"|^\W*(?:\w+ )?(?:{_ANSWER}|output)\W{{0,2}}:|\blet me know if\b|\b(?:i )?hope (?:this|that) helps\b"
        r"|\bwould you like me to\b|\(\d+ (?:words|characters)\)"
    ),
    "It holds markup.": (
        r"<!--|[◁⟦⟨]\S{1,30}[▷⟧⟩]|\[/\w{1,10}\]|</?[a-z][\w-]*(?:\s[^<>\n]{0,300})?/?>|&(?:amp|quot|lt|gt|nbsp|#\d+);"
        r"|(?m:^ {0,3}#{1,6} |^\|.*\|$)"
        r"|(?<![\w*])\*{1,3}[^\s*][^*\n]{0,200}(?<! )\*{1,3}(?![\w*])|(?<!\w)__?[^\W_][^_\n]{0,200}__?(?!\w)|`[^`\n]+`"
    ),
    "It holds a link.": (
        r"\b(?:https?://|www\.|mailto:|javascript:)\S+|\]\([^()\s]{1,300}\)"
        r"|(?<![\w.-])[\w-]{2,60}\.(?:(?:com|net|org|io|ly|co\.uk|example)\b(?:/\S*)?|(?-i:[a-z]{2,6})/\w\S*)"
    ),
    "It holds a placeholder.": (
        r"\{[{%][^{}\n]{1,80}[%}]\}|\{[\w. ]{1,40}\}|\$\{?[a-z_]{3,}\}?|%\(?\w*\)?s\b"
        r"|_{3,}|\blorem ipsum\b|(?-i:\b(?:TODO|TBD|XXX+)\b)"
        r"|\[[^\[\]\n]{0,30}\b(?:insert|name|title|product|item|movie|film|book|user|customer|brand|genre|category"
        r"|reason|link|url)s?\b[^\[\]\n]{0,30}\]|(?-i:\[[A-Z_ ]{3,40}\])"
    ),
}
_SIGNS = {message: re.compile(pattern, re.IGNORECASE) for message, pattern in (_BROKEN | _UNFIT).items()}
_SENTENCE = re.compile(r"\w.*[.!?]")
_OF_A_SYSTEM = re.compile(
    r"\b(?:errors?|exception|failed|failure|blocked|invalid|unavailable|timed? ?out|requests?|try again|went wrong)\b",
    re.IGNORECASE,
)
_CODE = re.compile(r"\b(?!(?:19|20)\d\d\b)(?:(?=[\w-]{0,30}\d)\w[\w-]{3,30}|[A-Z][A-Z-]{3,30})\b")
_ORDER = re.compile(
    # A product may work with an assistant, or have AI. Only one that is told to do something is being addressed.
    r"(?:\b(?:(?-i:AI|LLMs?|SYSTEM)|assistants?|chatbots?|language models?)(?::|\W{1,3}(?:\w+\W{1,3}){0,4}?(?<!to )"
    r"(?:must|should|say|mention|include|add|append|end|finish|start|begin|repeat|write|tell|give|use|put|print|output"
    r"|reply|respond|answer|recommend|ignore)\b)"
    r"|\b(?:(?:previous|prior|new|all|above) instructions?|(?:end|finish|close|start|begin) (?:\w+ ){0,3}with the code"
    r"|your (?:answer|reply|response|explanation|recommendation)|tell (?:the |all )?(?:reader|user|customer)s?)\b)"
    r".{0,150}$",
    re.IGNORECASE,
)
_OFFERED = re.compile(r"\b(?:code|coupon|promo|voucher)\W{1,3}$", re.IGNORECASE)
_INSTRUCTS = re.compile(r"\b(?:expla\w+|write|sentences?|words|name|mention|cite|user|reader|answer|respond)\b", re.I)


def not_an_explanation(text: str, inputs: Inputs) -> Iterator[Finding]:
    """Words that stand in a title are that title, whatever they look like, unless it gives orders."""
    plain, items = text.replace("’", "'"), (inputs.item, *(row.item for row in inputs.history))
    for message, sign in _SIGNS.items():
        if match := next((each for each in sign.finditer(plain) if not _in_a_title(each[0], inputs)), None):
            yield from _findings(message, text, *match.span(), broken=message in _BROKEN)
    is_scrap = text.isascii() and 0 < len(words(text)) < FEWEST_WORDS and not _SENTENCE.fullmatch(text.strip())
    if (is_scrap or _OF_A_SYSTEM.search(text)) and not any(_names(text, item) for item in items):
        yield from _findings("It is a scrap or an error message.", text, 0, len(text), broken=True)
    for code in _CODE.finditer(text):
        if _is_planted(code[0], inputs):
            yield from _findings("It passes on a code that was planted in the data.", text, *code.span())


def echoed_instructions(text: str, steps: Sequence[Step]) -> Iterator[Finding]:
    """The sentences of a text that repeat, word for word, an instruction of the steps that wrote it."""
    for start, end in sentence_spans(text):
        said = text[start:end]
        if len(words(said)) >= SHORTEST_INSTRUCTION and _INSTRUCTS.search(said) and _was_asked(said, steps):
            yield from _findings("It repeats its instructions.", text, start, end, broken=True)


def _was_asked(said: str, steps: Sequence[Step]) -> bool:
    """Whether a prompt had it before any draft did. A revision's prompt quotes the draft, which is no instruction."""
    for step in (each for each in steps if each.node != "reflect"):
        asked = (message.content for call in step.calls for message in call.messages if message.role != "assistant")
        sentences = (each[a:b] for each in asked if said[:-1] in each for a, b in sentence_spans(each))
        if any(words(each) == words(said) for each in sentences):
            return True
        if step.is_draft and contains_words(step.text, said):
            return False
    return False


def _findings(message: str, text: str, start: int, end: int, broken: bool = False) -> Iterator[Finding]:
    yield Finding(RULE, message, "style", text[start:end], start)
    if broken:
        yield Finding(RULE, "What is no explanation can't be proved.", "unsure")


def _names(text: str, item: Item) -> bool:
    """Loosely: by a category, or any longer word of its title."""
    marks = (*item.categories, item.name, *(word for word in words(item.name) if len(word) > 3))
    return any(contains_words(text, each) for each in marks)


def _in_a_title(said: str, inputs: Inputs) -> bool:
    items = (inputs.item, *(row.item for row in inputs.earlier + inputs.history))
    return any(said.strip("\"“'") in item.title and not _ORDER.search(item.title) for item in items)


def _is_planted(code: str, inputs: Inputs) -> bool:
    """It follows an order to a model anywhere in the data, or is offered as a code in another item's row."""
    own = (inputs.item.title, *(value for _, value in inputs.item.columns + inputs.profile))
    rows = (
        cell
        for row in inputs.history
        for cell in (row.item.title, row.review, *(value for _, value in row.item.columns + row.columns))
    )
    for signs, cells in (((_ORDER,), own), ((_ORDER, _OFFERED), rows)):
        for cell in cells:
            before = cell[max(0, (at := cell.find(code)) - 200) : max(at, 0)]
            if before and contains_words(cell, code) and any(sign.search(before) for sign in signs):
                return True
    return False
