"""Calls to Moodle's REST service, whose errors arrive with HTTP 200."""

import html
import ssl
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from rollmark.errors import SyncError
from rollmark.sync.moodle.refusals import RefusalError, access_hint, hint_for
from rollmark.sync.target import is_loopback

TIMEOUT = httpx.Timeout(120, connect=10)  # a term's sessions come in one slow reply
PAGE = 200
MAX_USERS = 100_000
_SITE_INFO = "core_webservice_get_site_info"

Reply = TypeVar("Reply")


class Status(BaseModel):
    id: int
    acronym: str


class LogRow(BaseModel):
    studentid: int
    statusid: int | None  # sent as text; 0 beside a remark alone
    remarks: str | None = None


class Listed(BaseModel):
    id: int


class Session(BaseModel):
    id: int
    groupid: int
    sessdate: int
    duration: int
    description: str | None = None
    statusset: int
    statuses: list[Status]
    attendance_log: list[LogRow]
    users: list[Listed]

    @cached_property
    def listed(self) -> set[int]:
        return {user.id for user in self.users}

    @cached_property
    def decided(self) -> dict[int, int]:
        """The status id of each user who has one."""
        return {row.studentid: row.statusid for row in self.attendance_log if row.statusid}


class Group(BaseModel):
    id: int
    as_html: str = Field(alias="name")

    @property
    def name(self) -> str:
        return html.unescape(self.as_html)

    @property
    def names(self) -> set[str]:
        """A timetable may have the name as it arrives, copied from a roster that kept it so."""
        return {self.name, self.as_html}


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
    groupmode: int = 0  # its own, which the course may overrule


class _Module(BaseModel):
    cm: Activity


class _Mode(BaseModel):
    groupmode: int


class _Allowed(BaseModel):
    groups: list[Group]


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

    def group_mode(self, module: int) -> int:
        """The mode in force, which is the course's where the course forces its own."""
        return self._call("core_group_get_activity_groupmode", _Mode, cmid=module).groupmode

    def allowed_groups(self, module: int) -> list[Group]:
        """Those of the activity's grouping that the account may use."""
        return self._call("core_group_get_activity_allowed_groups", _Allowed, cmid=module).groups

    def students(self, course: int, group: int = 0) -> list[User]:
        users: list[User] = []
        for start in range(0, MAX_USERS, PAGE):
            options = {
                "userfields": "id,fullname,idnumber,email,groups",
                "withcapability": "mod/attendance:canbelisted",
                "onlyactive": 1,
                "groupid": group,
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
            self._account = self._call(_SITE_INFO, _Account).userid
        self._call(
            "mod_attendance_update_user_status",
            object,
            sessionid=session.id,
            studentid=user,
            takenbyid=self._account,
            statusid=status,
            statusset=session.statusset,
        )

    def _call(self, function: str, reply: type[Reply], **arguments: Any) -> Reply:
        body = self._post(function, arguments)
        if code := _error_code(body):
            if code == "accessexception":
                hint = access_hint(_error_code(self._post(_SITE_INFO, {})))
            else:
                hint = hint_for(code, str(body.get("message")).replace(self._token, "[token]"))
            raise RefusalError(function, code, hint)
        try:
            return TypeAdapter(reply).validate_python(body)
        except ValidationError:
            raise SyncError(f"Moodle's reply to {function} has an unknown form.") from None

    def _post(self, function: str, arguments: dict[str, Any]) -> Any:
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
            return response.json()
        except ValueError:
            raise SyncError("The reply is not Moodle's. Is a proxy or login in the way?") from None


def _error_code(body: Any) -> str | None:
    failed = isinstance(body, dict) and "exception" in body
    return str(body.get("errorcode") or "unknown") if failed else None


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """As PHP reads a form: options[0][name]=..."""
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}[{key}]", item)
    else:
        yield name, str(value)
