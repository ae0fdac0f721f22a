"""Every failure that a user can cause or mend. The message is one line that names the cause."""


class RollmarkError(Exception):
    """The base of all of Rollmark's errors."""


class InputError(RollmarkError):
    """A file, setting or argument is wrong. Nothing was changed."""


class SampleError(InputError):
    """A photo, trace or page cannot be used: unreadable, no face, not a signature."""


class NotFoundError(InputError):
    """No such course, student, lecture or account."""


class ForbiddenError(InputError):
    """Whoever is acting may not do this."""


class StorageError(RollmarkError):
    """The database or its key cannot be read or written."""


class DeviceError(RollmarkError):
    """A camera or pad cannot be opened, or stopped answering."""


class ModelError(RollmarkError):
    """A model's weights are missing or unusable."""


class SyncError(RollmarkError):
    """A central target could not be reached, or refused what was sent."""


class MissingExtraError(RollmarkError):
    """An optional part is not installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f"This needs Rollmark's '{extra}' extra. "
            f"In Rollmark's source folder, run: pip install '.[{extra}]'"
        )
