"""Listening: plain HTTP on loopback, and TLS on the network if the site asks for it."""

import asyncio
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI

from rollmark.errors import InputError
from rollmark.settings import Settings

GRACE_S = 0.2  # for answers on their way; streams never finish, and are then cut


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `serve` takes them, once for both listeners

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(GRACE_S, self._cut_connections)
        await super().shutdown(sockets)

    def _cut_connections(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def serve(
    app: FastAPI,
    settings: Settings,
    on_ready: Callable[[str], None],
    stop: threading.Event | None = None,
    port: int | None = None,
) -> None:
    """Returns after SIGTERM or Ctrl-C, or once `stop` is set. `on_ready` gets the local address.

    By then `app.state.phone_urls` lists the addresses for phones, or `phone_fault` says why
    they could not be served. If phones are turned on later, they are served from then on.
    """
    stop = stop or threading.Event()
    web = settings.web
    with ExitStack() as stack:
        local = _listen("127.0.0.1", web.port if port is None else port, "web.port")
        stack.enter_context(local)

        def for_phones(settings: Settings) -> dict[socket.socket, _Server]:
            if not settings.web.phones or app.state.phone_fingerprint or app.state.phone_fault:
                return {}
            try:
                network, server = _for_phones(app, settings)
            except InputError as error:  # the door must open whatever became of the phones
                app.state.phone_fault = str(error)
                return {}
            return {stack.enter_context(network): server}

        app.state.phone_fingerprint = app.state.phone_fault = ""
        servers = {local: _server(app), **for_phones(settings)}
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        address = f"http://127.0.0.1:{local.getsockname()[1]}"
        records = app.state.records
        asyncio.run(
            _run(servers, lambda: for_phones(records.settings), lambda: on_ready(address), stop)
        )


def _for_phones(app: FastAPI, settings: Settings) -> tuple[socket.socket, _Server]:
    from rollmark.web.certificates import certificate_files, fingerprint, reachable_names

    web = settings.web
    certificate, key = certificate_files(settings)
    network = _listen(web.phone_address, web.phone_port, "web.phone_port")
    app.state.phone_fingerprint = fingerprint(certificate)
    bound = network.getsockname()[1]
    app.state.phone_urls = [f"https://{name}:{bound}" for name in reachable_names(web)]
    return network, _server(app, ssl_certfile=certificate, ssl_keyfile=key)


async def _run(
    servers: dict[socket.socket, _Server],
    added: Callable[[], dict[socket.socket, _Server]],
    on_ready: Callable[[], None],
    stop: threading.Event,
) -> None:
    running: dict[_Server, asyncio.Task[None]] = {}

    def start(servers: dict[socket.socket, _Server]) -> None:
        for sock, server in servers.items():
            running[server] = asyncio.create_task(server.serve([sock]))

    def ended() -> bool:
        return any(task.done() for task in running.values())

    start(servers)
    try:
        while not (ended() or all(server.started for server in running)):
            await asyncio.sleep(0.005)
        if not ended():
            await asyncio.to_thread(on_ready)  # it may open a browser, which needs answers
        while not (ended() or stop.is_set()):
            await asyncio.sleep(0.1)
            start(added())
    finally:
        for server in running:
            server.should_exit = True
        await asyncio.gather(*running.values())


def _server(app: FastAPI, **tls: Any) -> _Server:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,  # addresses hold student ids
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
        **tls,
    )
    return _Server(config)


def _listen(address: str, port: int, setting: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Rollmark cannot listen on {address} port {port}: {cause}. "
            f"If it is not already running, change the setting {setting}."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or answers wait 40 ms
    return listener
