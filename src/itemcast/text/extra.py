"""The check that the `[text]` extra is installed."""

from importlib.util import find_spec

from itemcast.errors import ItemcastError

_PACKAGES = ("torch", "transformers", "wordfreq", "empath")


def require_extra() -> None:
    missing = [name for name in _PACKAGES if find_spec(name) is None]
    if missing:
        raise ItemcastError(
            f"predicting from text needs the [text] extra, which is not installed (no module "
            f"{missing[0]}). In itemcast's source folder, run: pip install '.[text]'"
        )
