"""A server that answers at once, or after a fixed wait, so that only the client is measured. It is no model."""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from urllib.request import ProxyHandler, build_opener

arrivals: list[float] = []


def answer(request: dict) -> bytes:
    """Texts cite titles from their prompt, so that the check and the metrics have real work to do."""
    titles = re.findall(r'"([^"\n]+)"', request["messages"][-1]["content"]) or ["nothing"]
    text = (
        f'"{titles[-1]}" is a good fit for your taste. You gave high ratings to "{titles[0]}" and "Some Other Thing".'
    )
    if "response_format" in request:
        text = '{"critique": "It cites the wrong rows.", "verdict": "reject"}'
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 900, "completion_tokens": 30, "total_tokens": 930}
    reply = {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
    return json.dumps(reply).encode()


async def converse(latency: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            if head.startswith(b"GET"):
                body = json.dumps(arrivals).encode()
            else:
                arrivals.append(time.monotonic())
                size = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
                body = answer(json.loads(await reader.readexactly(size)))
                await asyncio.sleep(latency)
            writer.write(
                b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body)
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def serve(latency: float) -> None:
    server = await asyncio.start_server(partial(converse, latency), "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


def arrival_times(url: str) -> list[float]:
    """When each call reached the server at this URL."""
    with build_opener(ProxyHandler({})).open(url) as reply:
        return json.load(reply)


@contextmanager
def running(latency: float = 0.0) -> Iterator[str]:
    """Yields its base URL. It has a process of its own."""
    with subprocess.Popen([sys.executable, __file__, str(latency)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
