"""What is assumed of ChatOpenAI's private methods. If an upgrade fails here, mend models/transport.py."""

import httpx2
import pytest
from langchain_core.messages import AIMessageChunk, HumanMessage
from langchain_openai import ChatOpenAI

from recflect.core.calls import Message
from recflect.models.endpoint import Endpoint
from recflect.models.transport import StatusError, Usage, ask, chat_model, stream
from tests.server import Raw, completion

WHY = [Message("user", "Why?")]


@pytest.fixture
async def chat(server):
    async with httpx2.AsyncClient(trust_env=False) as client:
        yield chat_model(Endpoint("scripted", server.url, ""), client)


def test_get_request_payload_gives_the_body_and_no_field_of_its_own(chat):
    payload = ChatOpenAI._get_request_payload(chat, [HumanMessage("Why?")], stop=None)
    assert payload == {"model": "scripted", "stream": False, "messages": [{"role": "user", "content": "Why?"}]}


def test_create_chat_result_keeps_the_text_the_ending_and_the_counts(chat):
    body = completion("Yes.", "eos").body
    result = ChatOpenAI._create_chat_result(chat, body)
    [generation] = result.generations
    assert (generation.text, result.llm_output["token_usage"]) == ("Yes.", body["usage"])
    assert generation.generation_info["finish_reason"] == "eos"


def test_convert_chunk_takes_the_servers_own_chunk(chat):
    chunk = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "Yes"}}]}
    assert ChatOpenAI._convert_chunk_to_generation_chunk(chat, chunk, AIMessageChunk, {}).text == "Yes"


@pytest.mark.parametrize("traced", [False, True])
async def test_agenerate_is_what_the_public_call_runs(server, chat, traced):
    server.play(completion("Yes.", reasoning_content="Hmm."))
    assert await ask(chat, WHY, {"seed": 7}, traced) == ("Yes.", "Hmm.", "stop", Usage(900, 20))
    assert server.requests[0]["seed"] == 7


async def test_streaming_goes_through_convert_chunk_and_keeps_the_reasoning(server, chat):
    deltas = '{"role": "assistant", "reasoning": "Hmm."}', '{"content": "Yes."}, "finish_reason": "stop"'
    events = "".join(f'data: {{"choices": [{{"index": 0, "delta": {delta}}}]}}\n\n' for delta in deltas)
    server.play(Raw(events, headers={"content-type": "text/event-stream"}), Raw({"error": "slow down"}, 429))
    assert (await stream(chat, WHY, {}, lambda text: None))[:3] == ("Yes.", "Hmm.", "stop")
    with pytest.raises(StatusError) as refusal:
        await stream(chat, WHY, {}, lambda text: None)
    assert (refusal.value.status, refusal.value.body) == (429, '{"error": "slow down"}')
