"""The faults that a user can mend. Anything else that is raised is a bug."""


class InputError(ValueError):
    """The input cannot give a right result. The message names the cause and the remedy."""


class MissingLibraryError(ImportError):
    """An optional library is needed. The message says how to install it."""


class CancelledError(Exception):
    """The user stopped the run."""
