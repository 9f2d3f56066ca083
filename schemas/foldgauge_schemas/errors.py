"""The errors that users are meant to read. Each names the file, the cause and the remedy."""


class FoldgaugeError(Exception):
    """A failure with a message for the user; the command line exits with status 1."""


class InputError(FoldgaugeError):
    """A file that cannot be used."""


class StoreError(FoldgaugeError):
    """A store that cannot be opened, written or queried."""


class UsageError(FoldgaugeError):
    """A wrong argument; the command line exits with status 2."""
