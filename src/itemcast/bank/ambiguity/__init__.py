"""Refusing a bank whose columns could be misread, with the setting that would settle it.

    missing      No known name gives a parameter that the items need.
    misread      A column was read by its name, but may hold something else.
    unread       A parameter seems absent, but a column that wasn't read could hold it.
    categories   A column that wasn't read shows that an item may have more categories.

All four ask `candidates` which columns could be parameters, and which ones.
"""
