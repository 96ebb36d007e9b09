"""The errors and warnings that a user can act on. Anything else that is raised is a bug."""

from .language import tr


class InputError(ValueError):
    """The input cannot give a right result. The message names the cause and the remedy.

    It takes a text and its values, as `tr` does.
    """

    def __init__(self, text: str, /, **values: object) -> None:
        super().__init__(tr(text, **values))


class MissingLibraryError(ImportError):
    """An optional library is needed. The message says how to install it."""


class InputWarning(UserWarning):
    """What the algorithms would log as a warning, for callers from Python."""


class CancelledError(Exception):
    """The user stopped the run."""


def unexpected(error: Exception) -> str:
    """Return the message for the user about an error that is no fault of the input."""
    if isinstance(error, MemoryError):
        return tr(
            "There is not enough memory for this. Close other programs, clip the image, or use "
            "fewer samples, bands or threads."
        )
    return tr(
        "GeoHoldout ran into an error of its own ({cause}). Please report it.",
        cause=f"{type(error).__name__}: {str(error)[:200]}",
    )
