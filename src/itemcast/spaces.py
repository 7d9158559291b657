"""The spaces and invisible marks that pasting leaves around an id or a cell."""

_SPACES = (
    " \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    # No width: soft hyphen, joiners, byte order mark, and marks of writing direction.
    "\xad\u180e\u200b\u200c\u200d\u2060\ufeff"
    "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
)


def trimmed(value: object) -> str:
    """As text, with nothing invisible at either end. Ids from anywhere are compared this way."""
    return str(value).strip(_SPACES)
