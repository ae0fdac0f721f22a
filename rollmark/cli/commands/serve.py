from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.office_server import serve_office

app = typer.Typer()


@app.command("serve")
def serve(
    camera: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="auto, an index, /dev/..., picamera, rtsp://..., a video or a folder of frames.",
        ),
    ] = None,
    pad: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="screen, topaz:PORT, isdv4:PORT or evdev[:PATH]."),
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="0 picks a free one.")] = None,
) -> None:
    """Run the door and the lecturer's pages.

    Example: rollmark serve --camera 0 --pad screen
    """
    from concurrent.futures import ThreadPoolExecutor

    from rollmark.appliance.journal import start_logging
    from rollmark.appliance.upkeep import Upkeep
    from rollmark.appliance.watchdog import notify_systemd
    from rollmark.kiosk.devices import open_kiosk
    from rollmark.records.database import Records

    start_logging()
    records = Records()
    if records.settings.site.office:
        return serve_office(records, port)
    kiosk = open_kiosk(records, camera, pad)

    launchers: list[Path] = []

    def ready(address: str) -> None:
        launchers.append(write_launcher(records, address))
        print(f"Rollmark is at {address}")
        print(f"Door screen: {launchers[0].absolute().as_uri()}")
        for phone_url in web.state.phone_urls:
            print(f"On a phone:  {phone_url}")
        if web.state.phone_fault:
            print(f"Phones are not served. {web.state.phone_fault}")
        if (health := kiosk.health()).camera_fault and health.lacks_a_camera:
            print('No camera is set up, so the pages offer "Use this device\'s camera".')
        print("Press Ctrl-C to stop.", flush=True)
        notify_systemd(lambda: kiosk.health().progress_s)

    try:
        with ThreadPoolExecutor(1) as pool:  # the models load while the pages do
            started = pool.submit(kiosk.start)
            from rollmark.web import server
            from rollmark.web.app import create_app
            from rollmark.web.pages.door import write_launcher

            web = create_app(records, kiosk)
            started.result()
        with Upkeep(records, kiosk.galleries.matchers):
            server.serve(web, records.settings, ready, port=port)
    finally:
        for launcher in launchers:
            launcher.unlink(missing_ok=True)
        kiosk.stop()
