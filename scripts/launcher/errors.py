"""The launcher's one kind of failure."""


class LauncherError(Exception):
    """Its message is for the user, and is shown without a traceback."""
