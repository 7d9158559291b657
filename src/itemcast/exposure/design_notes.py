"""What a user may not have meant by a design, whatever its results."""

import re
import shlex

from itemcast.bank.model import Bank
from itemcast.design.model import Design
from itemcast.design.plausibility import idle_notes
from itemcast.messages import shorten
from itemcast.tables import column_key

_SEEMS_A_CAP = re.compile(
    r"(item|own|exposure)?cap|rmax|(max|maximum|target)(exposure|exp|expo)?rate|"
    r"(max|maximum|target)(exposure|exp|expo)|exposure(max|limit|target)"
)


def design_notes(bank: Bank, design: Design) -> list[str]:
    notes = idle_notes(design)
    if design.has_cap and design.cap_column is None:
        notes += [
            f"The bank's column {shorten(name)} looks like items' own caps, and the verdict "
            f"ignores it. To hold them, give --cap-column {shlex.quote(shorten(name))}."
            for name in bank.labels
            if _SEEMS_A_CAP.fullmatch(column_key(name))
        ]
    if design.stops_early and design.scoring_estimator != design.estimator:
        miss = "hold a cut" if design.stop_confidence else "be wider than stop_se allows"
        notes.append(
            f"Tests stop by the {design.estimator.upper()} estimate and its SE, so the interval "
            f"of the final {design.scoring_estimator.upper()} score may still {miss}."
        )
    return notes
