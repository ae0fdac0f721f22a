"""`rollmark serve` at an office: the pages, with no camera, pad or door screen."""

import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rollmark.records.database import Records


def serve_office(records: "Records", port: int | None) -> None:
    from rollmark.appliance.office import keeping_in_step
    from rollmark.appliance.upkeep import Upkeep
    from rollmark.appliance.watchdog import notify_systemd
    from rollmark.web import server
    from rollmark.web.app import create_app

    web = create_app(records)

    def ready(address: str) -> None:
        print(f"Rollmark is at {address}")
        for url in web.state.phone_urls:
            print(f"On the network: {url}")
        if web.state.phone_fault:
            print(f"The network is not served. {web.state.phone_fault}")
        print("Press Ctrl-C to stop.", flush=True)
        notify_systemd(time.monotonic)

    with Upkeep(records), keeping_in_step(web.state.rollmark):
        server.serve(web, records.settings, ready, port=port)
