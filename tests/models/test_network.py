"""Proxies and certificates. Every address here leads to a server of the test's own."""

import os
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest

import recflect
from recflect.core.errors import InputError, ModelError
from recflect.models.endpoint import remote_endpoint
from tests.server import Raw, Server

BEHIND_PROXY = "http://models.invalid/v1"


@pytest.fixture(autouse=True)
def _no_company_network(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")) or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


def status(url):
    return recflect.explain(agent="single-pass", base_url=url, model="scripted", retries=0, cache=False)["status"]


def test_an_http_proxy_is_used_without_a_warning(server, monkeypatch, caplog):
    monkeypatch.setenv("HTTP_PROXY", server.origin)
    assert status(BEHIND_PROXY) == "ok"
    assert server.headers[0]["host"] == "models.invalid"
    assert not caplog.records


def test_a_socks_proxy_is_used(server, monkeypatch):
    class Socks(socketserver.BaseRequestHandler):
        def handle(self):
            for answer in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
                self.request.recv(512)
                self.request.sendall(answer)
            server.finish_request(self.request, self.client_address)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks://127.0.0.1:{proxy.server_address[1]}")
        assert status(BEHIND_PROXY) == "ok"
        proxy.shutdown()


def test_a_bad_proxy_is_named_without_its_password_and_loopback_needs_none(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for scheme, kind in (("http", ModelError), ("socks5", ModelError), ("ftp", InputError)):
            monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@127.0.0.1:{deaf.getsockname()[1]}")
            with pytest.raises(kind, match="ALL_PROXY") as refusal:
                status(BEHIND_PROXY)
            assert "secret" not in str(refusal.value)
    assert status(server.url) == "ok"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_companys_ca_works_or_is_named(monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=test -addext"
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("ca.pem", "key.pem")

    class Secure(Server):
        def server_activate(self):
            super().server_activate()
            self.socket = context.wrap_socket(self.socket, server_side=True)

    with Secure() as server:
        url = server.url.replace("http:", "https:")
        with pytest.raises(ModelError, match="SSL_CERT_FILE"):
            status(url)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "ca.pem")
        assert status(url) == "ok"
        monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
        with pytest.raises(InputError, match="SSL_CERT_FILE"):
            status(url)


def test_an_azure_deployments_address_is_answered_with_the_one_to_give():
    with pytest.raises(InputError, match=r"https://mine\.invalid/openai/v1"):
        remote_endpoint("m", "https://mine.invalid/openai/deployments/m/chat/completions?api-version=2024-10-21", None)


def test_a_redirect_is_not_followed_with_the_key(server, monkeypatch):
    monkeypatch.setenv("KEY", "secret")
    with Server() as other:
        server.play(Raw("", 307, {"location": f"{other.url}/chat/completions"}))
        with suppress(ModelError):
            recflect.explain(**server.settings, api_key_env="KEY", retries=0)
    assert (server.headers[0]["authorization"], other.requests) == ("Bearer secret", [])
