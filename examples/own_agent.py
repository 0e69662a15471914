"""Two agents of your own. From this folder:

    recflect compare --agents own_agent:latest,own_agent:graph

Both fill in a sentence, so that the example needs no model. Yours would call one.
"""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph


def latest(case: dict[str, Any]) -> str:
    return f'Try "{case["item"]["title"]}", since you liked "{case["history"][-1]["title"]}".'


class State(TypedDict, total=False):
    history: list[dict[str, Any]]
    item: dict[str, Any]
    favourite: str
    text: str


def choose(state: State) -> State:
    return {"favourite": max(state["history"], key=lambda row: (row["rating"] or 0, row["title"]))["title"]}


def write(state: State) -> State:
    return {"text": f'Try "{state["item"]["title"]}", since you liked "{state["favourite"]}".'}


graph = StateGraph(State).add_sequence([choose, write]).add_edge(START, "choose").compile()
