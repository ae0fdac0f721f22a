"""One module for each command or group, under its name, each with a Typer `app`.

`rollmark --help` imports them all, so each imports the heavy parts inside its functions.
"""
