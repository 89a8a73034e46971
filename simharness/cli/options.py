"""Options that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Backend = Annotated[
    str | None, typer.Option(help="jsbsim (the default where it has the vehicle), synthetic, xplane or crazyflie.")
]
Recognizer = Annotated[
    str | None,
    typer.Option(help="A name, a model's folder, or module:attribute; by default rules, or tracker for a video."),
]
Address = Annotated[
    str | None, typer.Option(help="A Crazyflie's URI; or X-Plane's host:port or 'discover', by default this computer.")
]
Transport = Annotated[str | None, typer.Option(help="To X-Plane: udp (the default), or xpc for NASA's plugin.")]
WebPort = Annotated[int | None, typer.Option(help="Of X-Plane's Web API; 0 does without it.")]
Start = Annotated[str | None, typer.Option(help="In X-Plane: 'here', or a runway such as 'ZBAD 11L'.")]
Video = Annotated[bool, typer.Option("--video", help="Film the flight: rendered, or X-Plane's screen.")]
Camera = Annotated[str | None, typer.Option(help="What to film: rendered, screen, a region, a device or a URL.")]
BatteryWait = Annotated[
    float | None,
    typer.Option(help="Seconds that a Crazyflie waits for a new battery; by default 600, or 0 in a short run."),
]
Workers = Annotated[int | None, typer.Option(help="How many processes; by default one for each core.")]
Cluster = Annotated[str | None, typer.Option(help="A Dask scheduler's address, to do the work there.")]
