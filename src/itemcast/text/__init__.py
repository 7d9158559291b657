"""Difficulty and response time from an item's text (Tack et al., 2024). Start at `api`."""

from importlib.util import find_spec

from itemcast.errors import ItemcastError
from itemcast.messages import as_command

_PACKAGES = ("torch", "transformers", "wordfreq", "empath")


def require_extra() -> None:
    """Refuse to go on unless the text extra is installed."""
    missing = [name for name in _PACKAGES if find_spec(name) is None]
    if missing:
        command = as_command(["pip", "install", ".[text]"])
        raise ItemcastError(
            f"predicting from text needs the [text] extra, which is not installed (no module "
            f"{missing[0]}). In itemcast's source folder, run: {command}"
        )
