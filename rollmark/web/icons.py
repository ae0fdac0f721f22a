"""Line icons on a 24-unit grid. They are decoration: words always say the same."""

from functools import cache

from markupsafe import Markup

_RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0"
_SHEET = "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zM14 3v5h5"
_TRAY = "M4 16v3a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-3"
PATHS = {
    "alert": "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
    "arrow": "M4 12h16M14 6l6 6-6 6",
    "book": "M5 19V5a2 2 0 0 1 2-2h12v14H7a2 2 0 0 0 0 4h12M9 8h6",
    "calendar": "M4 6h16v14H4zM4 10.5h16M8.5 3.5v4M15.5 3.5v4",
    "camera": "M3 8h4l2-3h6l2 3h4v11H3zM8.5 13a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "card": "M3 6h18v12H3zM3 10h18M7 14.5h4",
    "chart": "M4 4v16h16M9 16v-5M13.5 16V7M18 16v-7",
    "check": "M5 12.5l4.5 4.5L19 7.5",
    "clock": f"{_RING}M12 7.5V12l3 2",
    "cross": "M6.5 6.5l11 11M17.5 6.5l-11 11",
    "dash": "M7 12h10",
    "door": "M6 21V4h12v17M3 21h18M14.5 12.5v.5",
    "download": f"{_TRAY}M12 4v11M7.5 10.5 12 15l4.5-4.5",
    "face": f"{_RING}M9 9.5v1M15 9.5v1M8.5 14.5q3.5 3.5 7 0",
    "file": f"{_SHEET}M9 13h6M9 17h4",
    "history": "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l2.5 1.5",
    "info": f"{_RING}M12 11v5.5M12 7.8v.2",
    "key": "M3.5 15.5a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M11.5 12.5 20 4M16.5 7.5l3 3",
    "leave": "M10 4H5v16h5M10 12h11M17 8l4 4-4 4",
    "pen": "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
    "people": "M5.5 8a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0M2.5 20a6.5 5.5 0 0 1 13 0"
    "M16 4.7a3.5 3.5 0 0 1 0 6.6M18 15q3.5 1.5 3.5 5",
    "person": "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4.5 20.5a7.5 5.5 0 0 1 15 0",
    "phone": "M7 3h10v18H7zM11 17.5h2",
    "play": "M7.5 5v14l11-7z",
    "plus": "M12 5v14M5 12h14",
    "print": "M7 9V4h10v5M7 17H4V9h16v8h-3M7 14h10v6H7z",
    "search": "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5 20 20",
    "shield": "M12 3l8 3v5q0 7.5-8 10q-8-2.5-8-10V6z",
    "sliders": "M4 7h16M4 17h16M9 4v6M15 14v6",
    "stop": "M6.5 6.5h11v11h-11z",
    "sync": "M4 11a8 8 0 0 1 15-3M19.5 3.5V8H15M20 13a8 8 0 0 1-15 3M4.5 20.5V16H9",
    "trash": "M4 7h16M9.5 7V4h5v3M6 7l1 13h10l1-13",
    "upload": f"{_TRAY}M12 15V4M7.5 8.5 12 4l4.5 4.5",
}


@cache
def icon(name: str) -> Markup:
    svg = '<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>'
    return Markup(svg).format(PATHS[name])
