"""A network between a browser and a test's own server, which can be slow or cut."""

import asyncio
import random
import threading
from contextlib import contextmanager, suppress

from rollmark.simulation.tablets import Network


class Relay:
    def __init__(self, to_port, network):
        self.network, self.cut, self.port = network, False, 0
        self._to_port, self._rng = to_port, random.Random(0)

    async def serve(self, ready, stop):
        server = await asyncio.start_server(self._join, "127.0.0.1", 0)
        self.port = server.sockets[0].getsockname()[1]
        ready.set()
        await asyncio.to_thread(stop.wait)
        server.close()

    async def _join(self, near_reader, near_writer):
        with suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._to_port)
            await asyncio.gather(
                self._carry(near_reader, far_writer), self._carry(far_reader, near_writer)
            )
        near_writer.close()

    async def _carry(self, reader, writer):
        """While it is cut nothing is refused: it only never arrives, as on Wi-Fi."""
        on_the_way, clock = asyncio.Queue(), asyncio.get_running_loop().time

        async def deliver():
            while True:
                due_s, data = await on_the_way.get()
                await asyncio.sleep(due_s - clock())
                while self.cut:
                    await asyncio.sleep(0.02)
                if not data or writer.is_closing():
                    return writer.close()
                writer.write(data)

        delivering, data = asyncio.create_task(deliver()), True
        while data:
            data = b""
            with suppress(OSError):
                data = await reader.read(2**20)
            on_the_way.put_nowait((clock() + self.network.trip_s(self._rng), data))
        await delivering


@contextmanager
def relayed(to_port, network=None):
    relay, ready, stop = Relay(to_port, network or Network()), threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(relay.serve(ready, stop)), daemon=True)
    thread.start()
    ready.wait()
    try:
        yield relay
    finally:
        stop.set()
        thread.join(10)
