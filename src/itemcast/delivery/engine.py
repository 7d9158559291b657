"""A test that is ready to be given."""

import secrets
import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from itemcast.arrays import FloatArray
from itemcast.bank.ids import similar_id_hint
from itemcast.bank.model import Bank
from itemcast.cat.adaptive_test import AdaptiveTest
from itemcast.cat.cohort import Purpose, cohort_key
from itemcast.cat.compiled import live
from itemcast.cat.compiled.steps import Tables
from itemcast.delivery.examinee_priors import ExamineePriors
from itemcast.delivery.session import Session
from itemcast.delivery.stored import Checksums, StoredPrior, StoredSession, unusable
from itemcast.delivery.verified import reasons_to_doubt, refusal
from itemcast.design.load import DesignSource
from itemcast.errors import ItemcastError, UnknownItemsError
from itemcast.exposure.verdict import dependence_warning, unmodelled_columns
from itemcast.kfile.restore import KSource, restore_test
from itemcast.limits import MAX_EXAMINEES
from itemcast.messages import list_some
from itemcast.population.priors import PriorSummary
from itemcast.spaces import trimmed
from itemcast.tables import Source

_WHAT_DIFFERS = {"bank": "another bank", "design": "another design", "k": "other k"}


class _Control(NamedTuple):
    """All that depends on one sitting's k."""

    tables: Tables
    priors: ExamineePriors
    checksums: Checksums
    never_runs_out: bool


class Engine:
    """Delivers tests by the very code that `calibrate` and `simulate` run.

    An engine never changes, so any number of threads may start and resume sessions on it.

    Args:
        bank: A file, a DataFrame or a `Bank`.
        design: A `Design`, a dict or a design file. Keywords override its settings.
        exposure: The k to apply, with the settings that it records, as for `simulate`. It must
            record this very test, with a cap that held. Only a test with no cap needs none.
        unverified: Deliver the test even though nothing shows that its cap holds.
        **settings: Any setting of a `Design`.

    Attributes:
        differences: How this test differs from the one that k was made for.
        notes: Why the cap may not hold, in sentences. Each is also a warning.

    Raises:
        UnverifiedError: Nothing shows that the cap holds for this test. The error has the
            `differences`, and gives the commands that settle them.

    Examples:
        >>> k = itemcast.calibrate("examples/bank.csv", scale=1.7, length=5, margin=0.1)
        >>> session = itemcast.Engine("examples/bank.csv", exposure=k).start()
        >>> while not session.done:
        ...     item = session.next_item()
        ...     session.record(1)
        >>> len(session.items), session.estimate > 1
        (5, True)
    """

    def __init__(
        self,
        bank: Source | Bank,
        design: DesignSource = None,
        *,
        exposure: KSource | None = None,
        unverified: bool = False,
        **settings: Any,
    ) -> None:
        restored = restore_test(bank, design, settings, exposure, for_delivery=True)
        self.bank, self.design = restored.bank, restored.design
        self.differences = reasons_to_doubt(restored, has_k=exposure is not None)
        if self.differences and self.design.has_cap and not unverified:
            raise refusal(restored, self.differences, has_k=exposure is not None)
        self._test = AdaptiveTest(self.bank, self.design)
        self.notes = list(map(str, self.differences))
        if self.design.has_cap and (columns := unmodelled_columns(self._test)):
            self.notes.append(dependence_warning(columns))
        for note in self.notes:
            warnings.warn(f"{note} Check the cap with itemcast.simulate.", stacklevel=2)
        priors = restored.file.record.priors if restored.file else None
        priors = self.design.population.prior_summaries if priors is None else priors
        self._keeps_cap = self.design.has_cap and not unverified
        self._sittings = [self._under(k, priors) for k in restored.k_by_sitting]
        self._row_of = {item: row for row, item in enumerate(self.bank.ids)}
        self._compile()

    def start(
        self,
        *,
        seed: int | None = None,
        examinee: int | None = None,
        exclude: Iterable[str] | str | None = None,
        sitting: int = 1,
        first_estimate: float | None = None,
        prior_mean: float | None = None,
        prior_sd: float | None = None,
    ) -> Session:
        """A new test, whose random draws can't be predicted.

        Args:
            seed: With `examinee`, repeat that examinee of `simulate`, given the same scores. This
                is for checking, never for a live test.
            examinee: Counted from 1, as in the traces.
            exclude: Ids that this examinee must not get, such as those of an earlier sitting.
            sitting: Which of this person's tests it is, from 1. Each sitting has its own k.
            first_estimate: This examinee's own, if not their `prior_mean` or else the design's.
            prior_mean: With `prior_sd`, this examinee's own prior, as from last year's score.
                All three are on the reporting scale, if there is one.

        Raises:
            ItemcastError: An id is unknown, k was not made for this kind of start, or too few
                items are left to finish the test. A test that starts never runs out.

        Examples:
            >>> engine = itemcast.Engine("examples/bank.csv", scale=1.7, max_exposure=1)
            >>> first = engine.start().next_item()
            >>> engine.start(exclude=[first]).next_item() == first
            False
        """
        control, key = self._control_in(sitting), _key(seed, examinee, sitting)
        listed = [exclude] if isinstance(exclude, str | Integral) else exclude
        wanted = set() if listed is None else set(map(trimmed, listed))
        if sitting > 1 and not wanted and self._keeps_cap:
            raise ItemcastError(
                "the k of a later sitting holds the cap only if the examinee's earlier items are "
                "blocked. Give those as `exclude`, or give `sitting=1` if there are none."
            )
        ids = wanted - self.bank.retired
        if self.bank.is_part_of_master and not similar_id_hint(
            sorted(ids - self._row_of.keys()), self.bank.ids
        ):
            ids &= self._row_of.keys()
        excluded = self._rows(ids)
        self._check_supply(control, key, excluded, given=[])
        start = control.priors.checked(first_estimate, prior_mean, prior_sd)
        return self._session(int(sitting), key, excluded, start)

    def resume(self, text: str | bytes) -> Session:
        """The session whose `to_json` gave this text, on an engine for the same test and k.

        Raises:
            ItemcastError: The text is damaged, or is of another bank, design or k.

        Examples:
            >>> engine = itemcast.Engine("examples/bank.csv", scale=1.7, max_exposure=1)
            >>> session = engine.start()
            >>> engine.resume(session.to_json()).next_item() == session.next_item()
            True
        """
        stored = StoredSession.read(text)
        sitting = stored.sitting or 1
        control = self._sittings[min(sitting, len(self._sittings)) - 1]
        for name, other in _WHAT_DIFFERS.items():
            if getattr(stored.checksums, name) != getattr(control.checksums, name):
                raise ItemcastError(
                    f"this session was started with {other}. Finish it on an engine with the "
                    "bank, design and k that started it."
                )
        key = np.uint64(int(stored.key, 16))
        try:
            excluded, rejected, given = map(
                self._rows, (stored.excluded, stored.rejected, stored.given)
            )
            met = excluded + rejected + given
            if len(set(met)) < len(met) or len(given) - len(stored.scores) not in (0, 1):
                raise ItemcastError("its items and scores don't add up")
            session = self._session(sitting, key, excluded, stored.start)
            session._retrace(rejected, given, stored.scores)
            self._check_supply(control, key, excluded + rejected, given)
        except ItemcastError as error:
            raise unusable(str(error).rstrip(".")) from None
        return session

    def _under(self, k: FloatArray, priors: dict[str, PriorSummary]) -> _Control:
        if (area := self._short_area(k, k > 0)) is not None:
            raise ItemcastError(self._too_few(area, k > 0, "have k above 0"))
        tables, never_runs_out = self._test.tables(k), self._test.short_area(k == 1) is None
        served = ExamineePriors(self._test, tables, priors, self._keeps_cap)
        return _Control(tables, served, Checksums.of(self._test, k), never_runs_out)

    def _control_in(self, sitting: int) -> _Control:
        if not isinstance(sitting, Integral) or sitting < 1:
            raise ItemcastError(f"`sitting` is {sitting!r}: give a whole number from 1")
        if sitting > len(self._sittings) and self._keeps_cap:
            raise ItemcastError(
                f"`sitting` is {sitting}, but k was made for {len(self._sittings)}. Calibrate with "
                "more `sittings`. To deliver this test with no promise about its exposure, give "
                f"`sitting={len(self._sittings)}`."
            )
        return self._sittings[min(sitting, len(self._sittings)) - 1]

    def _session(
        self, sitting: int, key: np.uint64, excluded: list[int], start: StoredPrior | None
    ) -> Session:
        control = self._control_in(sitting)
        test, tables, start = control.priors.serving(start)
        return Session(test, tables, control.checksums, key, excluded, start, sitting)

    def _rows(self, ids: Iterable[str]) -> list[int]:
        try:
            return [self._row_of[item] for item in ids]
        except KeyError:
            unknown = sorted(set(ids) - self._row_of.keys())
            raise UnknownItemsError(
                f"{self.bank.source} has no item {list_some(unknown)}. Give only ids that it has."
                + similar_id_hint(unknown, self.bank.ids),
                items=unknown,
            ) from None

    def _check_supply(
        self, control: _Control, key: np.uint64, unavailable: list[int], given: list[int]
    ) -> None:
        """An examinee's draws are fixed by the key, so running out can be foreseen."""
        if control.never_runs_out and not unavailable and not given:
            return
        usable = np.empty(len(self.bank), bool)
        live.find_accepted(control.tables, key, usable)
        usable[unavailable], usable[given] = False, True
        content = self._test.content
        if (content.of_item[given] != content.at_position[: len(given)]).any():
            raise ItemcastError("its items don't follow the content sequence")
        if (area := self._short_area(control.tables.k, usable)) is not None:
            raise ItemcastError(
                self._too_few(area, usable, "are left for this examinee after exclusions and k")
            )

    def _short_area(self, k: FloatArray, usable: np.ndarray) -> int | None:
        """With enemies, a set of items may be shown to be enough though a larger one can't be."""
        if self._test.short_area(usable & (k == 1)) is None:
            return None
        return self._test.short_area(usable)

    def _too_few(self, area: int, usable: np.ndarray, which: str) -> str:
        content = self._test.content
        enemies = ", besides those that enemies remove" if self._test.enemies else ""
        return (
            f"{self.bank.source}: a test may need {content.quotas[area]} items from "
            f"{content.describe(area)}{enemies}, but only "
            f"{usable[content.of_item == area].sum()} {which}. "
            "Exclude fewer, or use k from `itemcast calibrate`."
        )

    def _compile(self) -> None:
        """Take every step once, so that no examinee waits for the compiler."""
        key, uncontrolled = np.uint64(0), self._test.tables(None)
        checksums = self._sittings[0].checksums
        live.find_accepted(uncontrolled, key, np.empty(0, bool))
        session = Session(self._test, uncontrolled, checksums, key, [])
        first = self._row_of[session.next_item()]
        session.record(0)
        Session(self._test, uncontrolled, checksums, key, [])._retrace([], [first], [])


def _key(seed: int | None, examinee: int | None, sitting: int) -> np.uint64:
    if seed is None and examinee is None:
        return np.uint64(secrets.randbits(64))
    if seed is None or examinee is None:
        raise ItemcastError(
            "give both `seed` and `examinee`, to repeat a simulated test, or neither for a live one"
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise ItemcastError(f"`seed` is {seed!r}: give a whole number from 0")
    if not isinstance(examinee, Integral) or not 1 <= examinee <= MAX_EXAMINEES:
        raise ItemcastError(f"`examinee` is {examinee!r}: give its number in the traces, from 1")
    key = cohort_key(int(seed), Purpose.SIMULATE, int(sitting))
    return np.uint64(live.examinee_key(key, int(examinee) - 1))
