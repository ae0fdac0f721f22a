"""Every failure as a page for a person, or as JSON for a program."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException

from rollmark.accounts.edits import StaleError
from rollmark.errors import ForbiddenError, InputError, NotFoundError, RollmarkError
from rollmark.importing.questions import Question
from rollmark.web.rendering import page, url

TITLES = {403: "Not allowed", 404: "Not found", 503: "Something needs attention"}


def explain_problems(app: FastAPI) -> None:
    for kind in (RollmarkError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)


def _explain(request: Request, error: Exception) -> Response:
    status, message, headers = 503, str(error), None
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        message = "There is no such page." if error.detail == "Not Found" else error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 400, f"{str(first['loc'][-1]).replace('_', ' ')}: {first['msg']}."
    elif isinstance(error, Question):
        status, message = 400, error.question
    elif isinstance(error, InputError):
        status = {NotFoundError: 404, ForbiddenError: 403}.get(type(error), 400)

    path, query = request.url.path, request.url.query
    if path.startswith("/api/") or "text/html" not in request.headers.get("accept", ""):
        newer = {"newer": error.newer} if isinstance(error, StaleError) else {}
        return JSONResponse({"error": message, **newer}, status, headers)
    if status == 401:
        wanted = f"{path}?{query}" if query else path
        again = request.method == "GET" and wanted != "/"
        return RedirectResponse(url("/login", next=wanted if again else None), 303)
    title = TITLES.get(status, "That did not work")
    return page(request, "problem.html", status, title=title, message=message)
