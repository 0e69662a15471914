"""Would reflection help your own LangGraph agent? This one chooses evidence, calls a tool, and writes.

The same from the command line, with the model flags for the reflect loop:

    recflect compare --agents graph_agent:graph,reflective+graph_agent:graph --model NAME --base-url URL
"""

import os
from typing import Any, TypedDict

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph

import recflect

MODEL, BASE_URL = os.environ["MODEL"], os.environ["BASE_URL"]
chat = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=os.environ.get("API_KEY", "none"), temperature=0)


class State(TypedDict, total=False):
    history: list[dict[str, Any]]  # Recflect gives these two
    item: dict[str, Any]
    favourites: list[str]
    delivery: str
    text: str  # and reads this


@tool
def delivery_time(item_id: str) -> str:
    """Look up when an item can be delivered."""
    return "tomorrow" if item_id[-1] in "02468" else "next week"


def choose(state: State) -> State:
    best = sorted(state["history"], key=lambda row: row["rating"] or 0)[-2:]
    return {"favourites": [row["title"] for row in best]}


def look_up(state: State) -> State:
    return {"delivery": delivery_time.invoke({"item_id": state["item"]["id"]})}


def write(state: State) -> State:
    liked, title = " and ".join(state["favourites"]), state["item"]["title"]
    facts = f'I liked {liked}. It arrives {state["delivery"]}.\nRecommended: "{title}"'
    return {"text": chat.invoke([("system", "In two sentences, tell me why it suits me."), ("user", facts)]).text}


graph = StateGraph(State).add_sequence([choose, look_up, write]).add_edge(START, "choose").compile(name="shop")

if __name__ == "__main__":
    report = recflect.compare(agents=[graph, recflect.with_reflection(graph)], model=MODEL, base_url=BASE_URL)
    for name, figures in report["agents"].items():
        print(f"{name}: {figures['safe']['mean']:.0%} safe, in {figures['calls']} calls")
    print(*report["verdict"], sep="\n")
