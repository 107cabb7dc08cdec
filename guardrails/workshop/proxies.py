"""The environment's proxy for one address."""

from urllib.request import getproxies_environment, proxy_bypass

import httpx


def transport_for(address: str) -> httpx.HTTPTransport:
    """httpx would read the environment itself, but fails on a NO_PROXY that holds `[::1]`."""
    url, proxies = httpx.URL(address), getproxies_environment()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()) or proxy_bypass(url.host):
        return httpx.HTTPTransport()
    return httpx.HTTPTransport(proxy=proxy if "://" in proxy else f"http://{proxy}")
