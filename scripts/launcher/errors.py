"""The launcher's one kind of failure."""


class LauncherError(Exception):
    """Its message is for the user, and is shown without a traceback."""


class BrokenPromiseError(Exception):
    """Such as a wrong answer. Unlike a failed call, no fault excuses it."""
