"""A GGUF file named by its repository, from a hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from recflect.core.progress import Progress
from recflect.models.embedded.weights import gguf_file
from tests.models.test_real_model import MODEL

pytestmark = pytest.mark.real_model
COMMIT = "c0ffee" + "0" * 34


@pytest.fixture
def hub():
    files = {"Tiny-Q8_0.gguf": gguf_file(MODEL, Progress()).read_bytes(), "Tiny-Q4_K_M.gguf": b"another", "a.md": b"?"}
    listed = [
        {"type": "file", "path": name, "rfilename": name, "size": len(body), "oid": hashlib.sha1(body).hexdigest()}
        for name, body in files.items()
    ]
    fetched = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.rpartition("/")[2]
            about = listed if "/tree/" in self.path else {"id": "mine/Tiny-GGUF", "sha": COMMIT, "siblings": listed}
            body = files.get(name) or json.dumps(about).encode()
            self.send_response(200)
            tag = hashlib.sha1(body).hexdigest()
            for header, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, "ETag": f'"{tag}"'}.items():
                self.send_header(header, str(value))
            self.end_headers()
            return name, body

        def do_GET(self):
            name, body = self.do_HEAD()
            fetched.extend(files.keys() & {name})
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", fetched
        server.shutdown()


def test_the_named_file_alone_is_fetched_once_and_run(hub, tmp_path):
    address, fetched = hub

    def explain(model):
        command = [sys.executable, "-m", "recflect", "explain", "--agent", "informed-pass", "--json", "--model", model]
        own = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        return subprocess.run(command, env=os.environ | own, capture_output=True, text=True, check=False)

    for _ in range(2):
        done = explain("mine/Tiny-GGUF:q8_0")
        assert done.returncode == 0, done.stderr
        trace = json.loads(done.stdout)
        assert trace["item"]["title"] in trace["text"]
    assert fetched == ["Tiny-Q8_0.gguf"]
    missing = explain("mine/Tiny-GGUF:Q2_K")
    assert missing.returncode == 2 and "no GGUF file for Q2_K" in missing.stderr
