"""The errors that users are meant to read. Each names the file, the cause and the remedy."""

OUT_OF_MEMORY = "There is too little memory. Free some, or try fewer --workers or fewer models."


class FoldgaugeError(Exception):
    """A failure with a message for the user; the command line exits with status 1."""


class InputError(FoldgaugeError):
    """A file that cannot be used."""


class StoreError(FoldgaugeError):
    """A store that cannot be opened, written or queried."""


class UsageError(FoldgaugeError):
    """A wrong argument; the command line exits with status 2."""


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether `error` comes from a lack of memory, which each library reports in its own way."""
    if error is None:
        return False
    signs = ("out of memory", "allocate memory", "bad_alloc", "map segment", "start new thread")
    said = any(sign in str(error).lower() for sign in signs)
    return said or isinstance(error, MemoryError) or is_out_of_memory(error.__context__)


def is_interruption(error: BaseException | None) -> bool:
    """Whether `error` is Ctrl-C, which DuckDB and others pass on as errors of their own."""
    if error is None:
        return False
    by_duckdb = "Query interrupted" in str(error) or type(error).__name__ == "InterruptException"
    return by_duckdb or isinstance(error, KeyboardInterrupt) or is_interruption(error.__context__)
