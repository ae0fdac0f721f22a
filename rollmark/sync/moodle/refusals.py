"""What Moodle's error codes mean for whoever set it up. Its own messages are translated."""

import html
import re

from rollmark.errors import SyncError

_RENEW = "a token lasts 30 days unless given another date, so create a new one"
_CHECK_ID = "check that `activities` has the id= in the attendance activity's address"
_NO_SUCH = f"there is no such activity or session; {_CHECK_ID}"
_HINTS = {
    "invalidtoken": f"the token is wrong, or has expired and was deleted; {_RENEW}",
    "accessexception": "the account lacks webservice/rest:use, the service does not authorise it "
    "or lacks this function, or the token has expired or is restricted to another address",
    "invalidparameter": "a wrong argument, or the account lacks a permission in this activity",
    "nopermissions": "the account lacks a permission; it must be an editing teacher",
    "requireloginerror": f"the account is not enrolled, or the activity is hidden; {_CHECK_ID}",
    "errorcoursecontextnotvalid": "the account has no access to the course",
    "invalidrecord": _NO_SUCH,
    "invalidrecordunknown": _NO_SUCH,
    "invalidresponse": "its own reply is not valid, as when a remark has a < in it",
    "sitepolicynotagreed": "the account has not accepted the site policy; log in as it and accept",
    "usernotfullysetup": "the account's profile lacks a required field; fill it in",
    "forcepasswordchangenotice": "the account must change its password; log in as it and do so",
    "sitemaintenance": "the site is down for maintenance",
}
# An accessexception is told apart by what Moodle answers to the next call; None: no error.
_ACCESS_HINTS = {
    None: "the token and webservice/rest:use are in order, but the service lacks this function",
    "invalidtoken": f"the token has expired; {_RENEW}",
}


class RefusalError(SyncError):
    """Moodle answered with an error code."""

    def __init__(self, function: str, code: str, hint: str) -> None:
        super().__init__(f"Moodle refused {function} ({code}): {hint}.")
        self.code = code


def hint_for(code: str, message: str) -> str:
    plain = html.unescape(re.sub("<[^>]*>", " ", message))
    return _HINTS.get(code, plain[:200].strip(". "))


def access_hint(next_code: str | None) -> str:
    return _ACCESS_HINTS.get(next_code, _HINTS["accessexception"])
