"""Refusing a bank whose columns could be misread, with the setting that would settle it.

    rows         A row is no whole item, or holds easiness, whichever columns are read.
    missing      No known name gives a parameter that the items need.
    misread      A column was read by its name, but may hold something else.
    implausible  The parameters that were read can hardly be what they are taken for.
    unread       A parameter seems absent, but a column that wasn't read could hold it.
    categories   A column that wasn't read shows that an item may have more categories.

They ask `candidates` which columns could be parameters, and which ones.
"""
