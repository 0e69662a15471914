"""One error class a cause. Each message names what was wrong and what to do."""


class RecflectError(Exception):
    """A problem that the user can mend; the command line prints it without a traceback."""

    exit_status = 2


class DataWarning(UserWarning):
    """Something in the user's data was dropped or assumed."""


class InputError(RecflectError):
    """A bad setting, name, data file or prompt pack."""


class StoreError(RecflectError):
    """The database can't be opened, read or written."""


class BudgetError(RecflectError):
    """The run has spent its budget. It can be resumed with a larger one."""

    exit_status = 1


class ModelError(RecflectError):
    """The model can't be reached, or refuses every request."""

    exit_status = 3


class BatchWaiting(RecflectError):
    """The work can't go on until the results of a batch file are loaded."""

    exit_status = 4
