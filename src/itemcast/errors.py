"""The errors that itemcast raises on purpose. Each message names the cause and the fix."""


class ItemcastError(ValueError):
    """Bad input or an impossible request. The command line prints it without a traceback."""
