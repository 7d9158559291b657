"""All that is needed to compute the same features for new items."""

from dataclasses import dataclass
from typing import Self

from itemcast.errors import ItemcastError
from itemcast.messages import list_some
from itemcast.text.features.answering import answering_features
from itemcast.text.features.categories import category_features
from itemcast.text.features.cues import cue_features, word_features
from itemcast.text.features.embeddings import embed_items, embedding_features
from itemcast.text.features.extra import extra_features, select_columns
from itemcast.text.features.raw import raw_features
from itemcast.text.features.sophistication import sophistication_features
from itemcast.text.features.table import Features
from itemcast.text.items import EXAM, ITEM_TYPE, ItemFile, label_key
from itemcast.text.pretrained import ModelReference
from itemcast.text.settings import TextSettings

MAX_LABELS = 200


@dataclass(frozen=True)
class Recipe:
    encoder: ModelReference
    answerer: ModelReference | None
    exams: tuple[str, ...]
    item_types: tuple[str, ...]
    extra: dict[str, tuple[str, ...]]
    """Each selector's columns."""
    passages: bool = False
    """Whether any training item had one."""

    @classmethod
    def learn(cls, file: ItemFile, settings: TextSettings) -> Self:
        reserved = [*settings.targets, *filter(None, [settings.group])]
        return cls(
            exams=_levels(file, EXAM, [item.exam for item in file.items]),
            item_types=_levels(file, ITEM_TYPE, [item.item_type for item in file.items]),
            extra={name: select_columns(file, name, reserved) for name in settings.extra},
            passages=file.has_passages,
            encoder=ModelReference.of(settings.encoder),
            answerer=ModelReference.of(settings.answerer) if settings.answerer else None,
        )

    def features(self, file: ItemFile) -> tuple[Features, list[str]]:
        """The features, and what the user should know about them."""
        items = file.items
        notes = [
            *_label_notes(file, EXAM, [item.exam for item in items], self.exams),
            *_label_notes(file, ITEM_TYPE, [item.item_type for item in items], self.item_types),
        ]
        extras = [extra_features(file, name, columns) for name, columns in self.extra.items()]
        embedded = embed_items(items, self.encoder.find())
        parts = [
            raw_features(items, self.exams, self.item_types),
            category_features(items),
            sophistication_features(items),
            embedding_features(embedded),
            cue_features(items, embedded),
            word_features(items),
            *extras,
        ]
        if self.answerer:
            answers, answering_notes = answering_features(items, self.answerer.find())
            parts.append(answers)
            notes += answering_notes
        return Features.join(parts), notes


def _levels(file: ItemFile, column: str, labels: list[str]) -> tuple[str, ...]:
    levels = tuple(sorted(set(map(label_key, labels))))
    if len(levels) > MAX_LABELS:
        raise ItemcastError(
            f"{file.source}: {column} has more than {MAX_LABELS} values, which is the limit."
        )
    return levels


def _label_notes(
    file: ItemFile, column: str, labels: list[str], known: tuple[str, ...]
) -> list[str]:
    if known == ("",):
        consequence = ", and the baseline is the overall mean" if column == EXAM else ""
        return [f"The training items have no {column}, so it is not a feature{consequence}."]
    file.column(column, f"item {list_some(file.ids[:1])} and the rest, as in the training items")
    rows = [row for row, label in enumerate(labels) if label_key(label) not in known]
    if not rows:
        return []
    unseen = list_some(dict.fromkeys(labels[row] or "(blank)" for row in rows))
    ids = list_some([file.ids[row] for row in rows])
    caveat = " Their intervals are widened, but their coverage is unmeasured."
    return [
        f"{column} {unseen} was not seen in training, so these items are predicted without it: "
        f"{ids}.{caveat if column == EXAM else ''}"
    ]
