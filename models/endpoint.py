"""Which server a model name stands for, and which key may go to it."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from recflect.core.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Endpoint:
    """A model on a server.

    `identity` names the weights in cache keys. `own_account` says that OpenAI's variables belong to this host.
    """

    model: str
    url: str
    identity: str
    key: str = field(default="", repr=False)
    own_account: bool = False
    embedded: bool = False

    @property
    def is_openai(self) -> bool:
        return _origin(self.url) == _origin(OPENAI_URL)

    @property
    def is_loopback(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")


def remote_endpoint(
    model: str, base_url: str | None, key_variable: str | None, by_file: bool = False
) -> Endpoint | None:
    """None when the model is one for the embedded engine. One that is reached `by_file` needs no address or key."""
    account_url = os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
    if model.startswith("openai:"):
        model = model.removeprefix("openai:")
        # Beside --base-url, --api-key-env names that server's key, which OpenAI must not get.
        base_url, key_variable = account_url, None if base_url else key_variable
    if base_url is None:
        return Endpoint(model, "", f"batch {model}") if by_file else None
    url = _checked(base_url)
    if by_file:
        return Endpoint(model, url, f"{url} {model}")
    own_account = _origin(url) in (_origin(OPENAI_URL), _origin(account_url))
    key = _key(key_variable) if key_variable else os.environ.get("OPENAI_API_KEY", "").strip() if own_account else ""
    if not (key.isascii() and key.isprintable()):
        raise InputError(
            f"The key in {key_variable or 'OPENAI_API_KEY'} holds characters that no key has. Set it again."
        )
    endpoint = Endpoint(model, url, f"{url} {model}", key, own_account)
    if endpoint.is_openai and not key:
        raise InputError("OpenAI's models need a key. Set OPENAI_API_KEY, or name another variable with --api-key-env.")
    return endpoint


def _key(variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    # What was given may be the key itself, and is then not to be repeated.
    named = f"{variable} is" if variable.isidentifier() and variable.isupper() else "that variable is"
    raise InputError(
        f"--api-key-env takes the name of an environment variable that holds the key, and {named} not set."
    )


def _checked(url: str) -> str:
    if "api-version=" in url:
        scheme, host, port = _origin(url)
        host = f"{host or 'HOST'}{'' if port in (None, 80, 443) else f':{port}'}"
        raise InputError(
            f"That is the address of one Azure deployment. Give {scheme or 'https'}://{host}/openai/v1, "
            "which needs no api-version, and the deployment's name as the model."
        )
    if "@" in url or "?" in url:
        raise InputError(
            "The base URL is stored with the run, so it can't hold a password or a query. "
            "Leave that part out, and give a key with --api-key-env."
        )
    scheme, host, _ = _origin(url)
    if scheme not in ("http", "https") or not host or " " in url:
        raise InputError(f"Bad base URL {url!r}. It should look like http://localhost:11434/v1")
    return url.rstrip("/").removesuffix("/chat/completions")


def _origin(url: str) -> tuple[str, str | None, int | None]:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return "", None, None
