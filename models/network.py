"""The connection to a model server: its key, proxies and certificates."""

import os
import ssl
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
import openai
from aiohttp import ClientConnectorError
from socksio import SOCKSError

from recflect.core.errors import InputError
from recflect.models.endpoint import Endpoint

_PLAIN_HEADERS = set(b"host accept accept-encoding connection content-length content-type user-agent".split())
_CA_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_UNREACHABLE = (ClientConnectorError, httpx2.ConnectError, httpx2.ProxyError, SOCKSError)


def http_client(endpoint: Endpoint, concurrency: int) -> httpx2.AsyncClient:
    async def keep_account_private(request: httpx2.Request) -> None:
        """Remove the organisation, project and custom headers, which the SDK adds whatever the host."""
        if not endpoint.own_account:
            request.headers = httpx2.Headers(
                [each for each in request.headers.raw if each[0].lower() in _PLAIN_HEADERS]
            )
        if endpoint.key:
            request.headers["authorization"] = f"Bearer {endpoint.key}"
        else:
            request.headers.pop("authorization", None)

    variable, proxy = _proxy(endpoint)
    # aiohttp takes less processor time for a request, but knows no SOCKS proxy.
    client = httpx2.AsyncClient if proxy else openai.DefaultAioHttpClient
    try:
        return client(
            follow_redirects=False,  # the hook would hand the key to the next host
            event_hooks={"request": [keep_account_private]},
            limits=httpx2.Limits(max_connections=concurrency, max_keepalive_connections=concurrency),
            timeout=None,  # the caller times the whole request
            verify=_certificates(endpoint),
            proxy=proxy,
            trust_env=False,
        )
    except (ValueError, httpx2.InvalidURL):
        # The address is not repeated: it may hold a password.
        raise InputError(
            f"Can't use the proxy in {variable}. Write it as http://HOST:PORT or socks5://HOST:PORT."
        ) from None


def why_unreachable(endpoint: Endpoint, error: BaseException) -> str | None:
    """The cure, if the error means that no connection could be made."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    if any(isinstance(each, ssl.SSLCertVerificationError) for each in causes):
        return "Its certificate is not trusted. If your company has its own CA, set SSL_CERT_FILE to that bundle"
    if not any(isinstance(each, _UNREACHABLE) for each in causes):
        return None
    if variable := _proxy(endpoint)[0]:
        return f"The request went through the proxy in {variable}. Check that, or put the host in NO_PROXY"
    return "It may have run out of memory" if endpoint.embedded else "Start it, or check --base-url"


def _proxy(endpoint: Endpoint) -> tuple[str, str | None]:
    """The variable that names this server's proxy, and the proxy's address."""
    url, proxies = urlsplit(endpoint.url), getproxies()
    kind = next((each for each in (url.scheme, "all") if proxies.get(each)), None)
    if kind is None or endpoint.is_loopback or proxy_bypass(url.netloc):
        return "", None
    # Desktops write socks:// for SOCKS 5, and curl takes an address with no scheme.
    address = proxies[kind].replace("socks://", "socks5://")
    return f"{kind.upper()}_PROXY", address if "://" in address else f"http://{address}"


def _certificates(endpoint: Endpoint) -> ssl.SSLContext | bool:
    """The CA bundle that the environment names, or True for the system's."""
    if not endpoint.url.lower().startswith("https:"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # trusts no one, and saves reading a bundle
    variable = next((name for name in _CA_VARIABLES if os.environ.get(name)), None)
    if variable is None:
        return True
    path = os.environ[variable]
    try:
        return ssl.create_default_context(**{"capath" if os.path.isdir(path) else "cafile": path})  # type: ignore[arg-type]  # noqa: PTH112
    except OSError as error:
        raise InputError(
            f"Can't read the certificates in {variable} ({path}): {error.strerror}. Name a PEM file, or unset it."
        ) from None
