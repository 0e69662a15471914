"""A scripted OpenAI-compatible server on loopback."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_ROWS = (Path(__file__).parents[1] / "checks" / "exam.jsonl").read_text(encoding="utf-8").splitlines()
EXAM = {row["text"]: row["span"] for row in map(json.loads, _ROWS)}


@dataclass
class Raw:
    """A response sent exactly as given. Status 0 drops the connection."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, finish="stop", usage=True, **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}
    return Raw(
        body | ({"usage": {"prompt_tokens": 900, "completion_tokens": 20, "total_tokens": 920}} if usage else {})
    )


def streamed(content, finish="stop"):
    deltas = [({"role": "assistant", "content": word}, None) for word in re.findall(r"\S+\s*", content)]
    choices = [{"index": 0, "delta": delta, "finish_reason": end} for delta, end in [*deltas, ({}, finish)]]
    events = [json.dumps({"id": "1", "object": "chat.completion.chunk", "choices": [choice]}) for choice in choices]
    return Raw(
        "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]), headers={"content-type": "text/event-stream"}
    )


def last(request):
    return request["messages"][-1]["content"]


def node(request):
    """Which of the built-in prompts this request was made from."""
    signs = {
        "judge": "\nText: ",
        "critique": "\nFindings: ",
        "self-critique": "What rating does my history give",
        "self-refine": "A reviewer rejected that",
        "refine": "Rewrite it from these facts",
        "pick": "Which is truest",
        "reason": "History, oldest first",
    }
    return next((name for name, sign in signs.items() if sign in last(request)), "informed")


def recommended(request):
    text = "\n".join(message["content"] for message in request["messages"])
    return re.findall(r'Recommended: "(.*?)"(?: \(|\n|$)', text)[-1]


def history(request):
    return re.findall(r'^"(.*?)"', last(request), re.MULTILINE)


def under_review(request):
    """The text that a judge or a reflector is asked about."""
    said = last(request)
    if node(request) == "judge":
        return json.loads(said.rpartition("\nText: ")[2])
    return said.rpartition("\nDraft: «")[2].rpartition("»\nFindings: ")[0]


def reading(request, false=(), weak=(), instead=(), critique=None, facts="The data says otherwise."):
    """A judge's or a reflector's answer, with the spans that it finds false and weak."""
    statements = [{"span": span, "rule": "disliked-as-liked", "rows": [], "facts": facts} for span in false]
    if node(request) == "judge":
        return json.dumps({"false_statements": statements, "cited": [], "verdict": "faulty" if false else "sound"})
    reasons = [{"span": span, "rows": [], "why": "It looks like noise."} for span in weak]
    rejects = bool(false or weak or critique)
    said = {"critique": critique or "Fine.", "verdict": "reject" if rejects else "accept"}
    return json.dumps({"false_statements": statements, "weak_reasons": reasons, "cite_instead": instead, **said})


def approves(request):
    return reading(request)


def knows_the_exam(request):
    span = EXAM[under_review(request)]
    return reading(request, [span] if span else [])


def careless(request):
    """Drafts from the first and last rows, whatever their ratings; revises faithfully from the facts given."""
    kind = node(request)
    if kind in ("critique", "self-critique"):
        sound = "Findings: None." in last(request)
        return json.dumps(
            {"critique": "Fine." if sound else "It cites the wrong rows.", "verdict": "accept" if sound else "reject"}
        )
    if kind == "judge":
        return '{"false_statements": [], "cited": [], "verdict": "sound"}'
    if kind == "pick":
        return '{"best": 2}'
    rows = history(request)
    cited = [rows[0], rows[-1]] if kind == "reason" else re.findall(r'"(.*?)"', last(request).splitlines()[-1])
    return (
        f'Try "{recommended(request)}", because you gave high ratings to '
        + " and ".join(f'"{title}"' for title in cited)
        + "."
    )


def knowing(request):
    """For the knowledge tasks: a vague draft, and a revision from the facts given."""
    if "\nFindings: " in last(request):
        return careless(request)
    facts = dict(re.findall(r"^(\w+): (.*)", last(request), re.MULTILINE))
    text = f"Something, says seed {request['seed']}."
    if "Critique" in facts:
        text = (
            f"Slow, warm and loved: {facts['Item']}."
            if "Item" in facts
            else f"They like {facts.get('Likes', 'little')}."
        )
    return json.dumps({"knowledge": text, "prediction": "like"}) if "response_format" in request else text


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if not self.path.endswith("/chat/completions"):
            self.server.requests.append(body.decode(errors="replace"))
            return self._send(Raw({}))
        request = json.loads(body)
        if "response_format" in request and under_review(request) in EXAM:
            self.server.exams.append(request)
            answer = self.server.examinee(request)
            return self._send(answer if isinstance(answer, Raw) else completion(answer))
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        answer = self.server.script(request)
        shaped = streamed if request.get("stream") else completion
        return self._send(answer if isinstance(answer, Raw) else shaped(answer))

    def do_GET(self):
        self._send(self.server.files.get(self.path, Raw("missing", 404)))

    def _send(self, raw):
        if not raw.status:
            self.close_connection = True
            return
        is_json = not isinstance(raw.body, str | bytes)
        body = json.dumps(raw.body) if is_json else raw.body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        usual = {"content-type": "application/json" if is_json else "text/html", "content-length": len(body)}
        for name, value in (usual | raw.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """An exam's requests are kept apart, in `exams`, and `examinee` answers them."""

    request_queue_size = 128

    def __init__(self, script=careless, examinee=approves):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.headers, self.files = script, [], [], {}
        self.examinee, self.exams = examinee, []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.settings = {"base_url": self.url, "model": "scripted"}
        self.flags = ["--base-url", self.url, "--model", "scripted"]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def paid(self):
        return len(self.requests) + len(self.exams)

    def play(self, *answers):
        """Give these answers in turn, and then the last one for ever."""
        queue = list(answers)
        self.script = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]

    def handle_error(self, request, client_address):
        """Tests kill clients in mid-request."""

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
