"""Where the pages are served."""

from rollmark.settings.section import Section


class WebSettings(Section):
    port: int = 8000
