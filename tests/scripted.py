"""Live tests with scores settled beforehand."""

import warnings

import pandas as pd

from itemcast import Engine


def any_engine(*arguments, **keywords):
    """For tests of the steps themselves, whose k need not be verified."""
    with warnings.catch_warnings(action="ignore"):
        return Engine(*arguments, **keywords, unverified=True)


def finish(session, scores):
    """One row an item given, until the scores or the test end."""
    rows = []
    for score in scores:
        if not session.done:
            item = session.next_item()
            session.record(score)
            rows.append((item, score, session.estimate, session.se))
    return pd.DataFrame(rows, columns=["id", "response", "estimate", "se"])


def replay(engine, scores):
    return finish(engine.start(seed=1, examinee=1), scores)
