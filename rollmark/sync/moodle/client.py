"""Calls to Moodle's REST service, whose errors arrive with HTTP 200."""

import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from rollmark.errors import SyncError
from rollmark.sync.target import is_loopback

TIMEOUT = httpx.Timeout(120, connect=10)  # a term's sessions come in one slow reply
PAGE = 200
MAX_USERS = 100_000

Reply = TypeVar("Reply")

# By code, because Moodle translates its messages.
_HINTS = {
    "invalidtoken": "the token is wrong or was deleted",
    "accessexception": "the token has expired, or its service lacks this function",
    "invalidparameter": "a wrong argument, or the account lacks a permission in this activity",
    "nopermissions": "the account lacks a permission; it must be an editing teacher",
    "requireloginerror": "the account is not enrolled, or the activity is hidden",
    "errorcoursecontextnotvalid": "the account has no access to the course",
    "invalidrecord": "no such activity or session",
    "sitemaintenance": "the site is down for maintenance",
}


class Status(BaseModel):
    id: int
    acronym: str


class LogRow(BaseModel):
    studentid: int
    statusid: int  # sent as text
    remarks: str | None = None


class Listed(BaseModel):
    id: int


class Session(BaseModel):
    id: int
    groupid: int
    sessdate: int
    duration: int
    description: str | None = None
    statuses: list[Status]
    attendance_log: list[LogRow]
    users: list[Listed]


class Group(BaseModel):
    id: int
    name: str


class User(BaseModel):
    id: int
    fullname: str
    idnumber: str = ""
    email: str | None = None
    groups: list[Group] = []


class Activity(BaseModel):
    instance: int
    course: int
    modname: str
    groupmode: int = 0  # 0: none, 1: separate, 2: visible


class _Module(BaseModel):
    cm: Activity


class _Account(BaseModel):
    userid: int


class _Added(BaseModel):
    sessionid: int


class Moodle:
    def __init__(self, url: str, token: str, ca_file: Path | None = None) -> None:
        try:
            site = httpx.URL(url.rstrip("/") + "/webservice/rest/server.php")
        except httpx.InvalidURL:
            site = httpx.URL()
        local = is_loopback(site.host)
        secure = site.scheme == "https" or (site.scheme == "http" and local)
        if not (secure and site.host) or site.userinfo or site.query:
            raise SyncError("Moodle's address looks like https://moodle.example.edu.")
        self._site, self._token = site, token
        verify = site.scheme == "https" and ssl.create_default_context(cafile=ca_file)
        self._http = httpx.Client(timeout=TIMEOUT, verify=verify, trust_env=not local)
        self._unreachable: SyncError | None = None
        self._account: int | None = None

    def close(self) -> None:
        self._http.close()

    def activity(self, module: int) -> Activity:
        found = self._call("core_course_get_course_module", _Module, cmid=module).cm
        if found.modname != "attendance":
            raise SyncError(f"Moodle's activity {module} is a {found.modname}, not an attendance.")
        return found

    def students(self, course: int) -> list[User]:
        users: list[User] = []
        for start in range(0, MAX_USERS, PAGE):
            options = {
                "userfields": "id,fullname,idnumber,email,groups",
                "withcapability": "mod/attendance:canbelisted",
                "onlyactive": 1,
                "limitfrom": start,
                "limitnumber": PAGE,
            }
            pairs = [{"name": name, "value": value} for name, value in options.items()]
            page = self._call(
                "core_enrol_get_enrolled_users", list[User], courseid=course, options=pairs
            )
            if not page:  # a short page is not the last: hidden users are taken out after paging
                return users
            users += page
        raise SyncError(f"Moodle lists more than {MAX_USERS:,} students.")

    def sessions(self, activity: Activity) -> list[Session]:
        function = "mod_attendance_get_sessions"
        return self._call(function, list[Session], attendanceid=activity.instance)

    def session(self, session: int) -> Session:
        return self._call("mod_attendance_get_session", Session, sessionid=session)

    def add_session(
        self, activity: Activity, group: int, start: int, duration: int, description: str
    ) -> int:
        """Every call makes another, so it is never retried."""
        return self._call(
            "mod_attendance_add_session",
            _Added,
            attendanceid=activity.instance,
            groupid=group,
            sessiontime=start,
            duration=duration,
            description=description,
            addcalendarevent=0,
        ).sessionid

    def set_status(self, session: Session, user: int, status: int) -> None:
        if self._account is None:
            self._account = self._call("core_webservice_get_site_info", _Account).userid
        self._call(
            "mod_attendance_update_user_status",
            object,
            sessionid=session.id,
            studentid=user,
            takenbyid=self._account,
            statusid=status,
            statusset=",".join(str(each.id) for each in session.statuses),
        )

    def _call(self, function: str, reply: type[Reply], **arguments: Any) -> Reply:
        if self._unreachable:  # or every course would wait out the same timeout
            raise self._unreachable
        form = {"wstoken": self._token, "wsfunction": function, "moodlewsrestformat": "json"}
        for name, argument in arguments.items():
            form.update(_flattened(name, argument))
        try:
            response = self._http.post(self._site, data=form)
        except httpx.HTTPError as error:
            self._unreachable = SyncError(f"{self._site.host} did not answer: {error}")
            raise self._unreachable from error
        if response.is_redirect:
            raise SyncError("Moodle redirects this address. Set url to the site's own address.")
        if response.status_code == httpx.codes.FORBIDDEN:
            raise SyncError("Moodle answered HTTP 403. Are web services and REST turned on?")
        if not response.is_success:
            raise SyncError(f"Moodle answered HTTP {response.status_code}.")
        try:
            body = response.json()
        except ValueError:
            raise SyncError("The reply is not Moodle's. Is a proxy or login in the way?") from None
        if isinstance(body, dict) and "exception" in body:
            code = str(body.get("errorcode"))
            hint = _HINTS.get(code, str(body.get("message"))[:200].rstrip("."))
            message = f"Moodle refused {function} ({code}): {hint}."
            raise SyncError(message.replace(self._token, "[token]"))
        try:
            return TypeAdapter(reply).validate_python(body)
        except ValidationError:
            raise SyncError(f"Moodle's reply to {function} has an unknown form.") from None


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """As PHP reads a form: options[0][name]=..."""
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}[{key}]", item)
    else:
        yield name, str(value)
