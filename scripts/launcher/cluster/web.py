"""HTTP to a cluster's daemons. It never goes through a proxy."""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from ssl import SSLContext
from typing import Any
from urllib.parse import urlencode, urlsplit

from launcher.errors import LauncherError

_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Login:
    """For a port that has HTTPS and wants to know its user."""

    tls: SSLContext
    cookie: str


def request(
    method: str,
    address: str,
    path: str,
    query: Mapping[str, object],
    body: bytes | None = None,
    login: Login | None = None,
) -> bytes:
    """Follows one redirect, and sends `body` only there, as WebHDFS wants."""
    status, location, answer = _exchange(method, address, f"{path}?{urlencode(query)}", None, login)
    if status == HTTPStatus.TEMPORARY_REDIRECT:
        url = urlsplit(location)
        status, _, answer = _exchange(method, url.netloc, f"{url.path}?{url.query}", body, login)
    if status not in (HTTPStatus.OK, HTTPStatus.CREATED):
        raise LauncherError(f"{method} {address}{path} gave {status}: {answer[:500]!r}")
    return answer


def jmx_beans(address: str, pattern: str, login: Login | None) -> list[dict[str, Any]]:
    return list(json.loads(request("GET", address, "/jmx", {"qry": pattern}, login=login))["beans"])


def jmx_bean(address: str, pattern: str, login: Login | None) -> dict[str, Any]:
    """The attributes of the one MBean that matches `pattern`."""
    beans = jmx_beans(address, pattern, login)
    if len(beans) != 1:
        raise LauncherError(f"{address} has {len(beans)} MBeans that match {pattern}")
    return beans[0]


def prometheus_sum(address: str, name: str, labels: Mapping[str, str]) -> float:
    """The sum of the series of a metric that carry all of `labels`."""
    total = 0.0
    for line in request("GET", address, "/metrics", {}).decode().splitlines():
        series, _, value = line.rpartition(" ")
        has_labels = all(f'{key}="{wanted}"' in series for key, wanted in labels.items())
        if series.partition("{")[0] == name and has_labels:
            total += float(value)
    return total


def _exchange(
    method: str, address: str, target: str, body: bytes | None, login: Login | None
) -> tuple[int, str, bytes]:
    connection = (
        HTTPSConnection(address, timeout=_TIMEOUT_SECONDS, context=login.tls)
        if login
        else HTTPConnection(address, timeout=_TIMEOUT_SECONDS)
    )
    try:
        with closing(connection):
            connection.request(method, target, body, {"Cookie": login.cookie} if login else {})
            response = connection.getresponse()
            return response.status, response.getheader("Location", ""), response.read()
    except (OSError, HTTPException) as error:
        raise LauncherError(f"{method} {address}{target}: {error}") from error
