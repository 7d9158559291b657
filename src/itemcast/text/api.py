"""Predict difficulty and response time from the text of items.

>>> result = fit("items.csv", group="Group")
>>> print(result.summary)
>>> predict(result.model, "new_items.csv").table
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from itemcast.tables import Source
from itemcast.text.extra import require_extra
from itemcast.text.items import read_items
from itemcast.text.pretrained import limited_threads
from itemcast.text.settings import TextSettings

if TYPE_CHECKING:
    from itemcast.text.fitting import TextFit
    from itemcast.text.model import Predictions, TextModel


def fit(
    items: Source,
    *,
    test: Source | None = None,
    threads: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> "TextFit":
    """Compare the models on shared folds, and keep the best for each target.

    `items` and `test` are files or DataFrames in the BEA 2024 layout. `settings` are the fields
    of `TextSettings`, such as `targets`, `group`, `encoder`, `answerer` and `fine_tune`.
    """
    require_extra()
    from itemcast.text.dataset import read_dataset
    from itemcast.text.fitting import fit_dataset

    checked = TextSettings.check(**settings)
    with limited_threads(threads):
        dataset = read_dataset(items, test, checked)
        return fit_dataset(dataset, checked, threads=threads, progress=progress)


def predict(
    model: "TextModel | str | Path",
    items: Source,
    *,
    pretrained: str | Path | Iterable[str | Path] = (),
    threads: int | None = None,
) -> "Predictions":
    """Each target's estimate and 90% interval.

    `pretrained` is a folder, or several, with copies of the pretrained models that `model` names.
    """
    loaded = load_model(model) if isinstance(model, str | Path) else model
    file = read_items(items)
    folders = [pretrained] if isinstance(pretrained, str | Path) else pretrained
    with limited_threads(threads):
        return loaded.using_copies(map(str, folders)).predict(file)


def load_model(path: str | Path) -> "TextModel":
    """A model that `itemcast text fit` or `TextModel.save` wrote."""
    require_extra()
    from itemcast.text.model import TextModel

    return TextModel.load(path)
