"""What columns are called: the names that are read, those that hint, and the harmless ones."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from itemcast.tables import column_key

MEANINGS = {
    "a": "the discrimination",
    "b": "the location",
    "c": "the guessing parameter",
    "d": "the upper asymptote",
    "slip": "the chance of a slip",
    "intercept": "the intercept",
}

_AFFIXED = ("{}", "{}_par", "{}_param", "{}_parameter", "par_{}", "param_{}", "irt_{}", "items.{}")


def _spellings(letters: str, words: str) -> tuple[str, ...]:
    return (*(form.format(letter) for letter in letters for form in _AFFIXED), *words.split())


SPELLINGS = {
    "a": _spellings("a", "discrimination slope disc Dscrmn alphaj aj NU_PARAM_A"),
    "b": _spellings("b", "difficulty location diff measure Dffclt bj lambdaj NU_PARAM_B"),
    "c": _spellings("cg", "guessing guess pseudo-guessing lower_asymptote Gussng NU_PARAM_C"),
    "d": _spellings("du", "upper_asymptote inattention slipping"),
    "model": ("model", "irt_model", "item_model", "measurement_model", "MeasurementModel_1"),
    "categories": ("ncat", "ncats", "cats", "categories", "n_categories"),
    "scale": (
        "scale",
        "metric",
        "scaling",
        "scaling_constant",
        "scaling_factor",
        "D_constant",
        "D_const",
        "D_scale",
        "scale_constant",
    ),
}
"""The columns that are read without being asked for, by role."""

LOGISTIC_PROGRAMS = {"dscrmn": "R ltm", "taucat1": "R TAM", "nuparama": "ENEM"}
"""A column's key that shows a program whose scale is 1."""


class StepFamily(NamedTuple):
    """What the stem of numbered columns, such as cb1, cb2, …, says about them."""

    on_theta: bool = True
    """Whether, with no location beside them, they can be taken for thresholds on the θ scale."""
    model: str = ""
    offsets: Literal["minus", "plus"] | None = None


STEP_FAMILIES = {
    **dict.fromkeys(("b", "step", "threshold", "thresh", "delta", "difficulty"), StepFamily()),
    **dict.fromkeys(("cb", "betaj", "extrmt"), StepFamily(model="graded")),
    **dict.fromkeys(("deltaj", "catgr"), StepFamily(model="GPC")),
    **dict.fromkeys(("d", "di", "dj", "c", "cat", "tau", "offset"), StepFamily(on_theta=False)),
    "taucat": StepFamily(on_theta=False, model="GPC", offsets="plus"),
}

_ROLE_OF = {column_key(name): role for role, names in SPELLINGS.items() for name in names}
_STEP = re.compile(r"(?:items|irt|par|param)?([a-z]+?)(\d{1,2})(?:d[ij]?\2)?")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]")
_QUALIFIERS = re.compile(r"irt|item|par|param|parameter|est|estimate|value|logits?|pl|[1-4]")
_SUBSCRIPTED = re.compile(r"(?<=\()([abc])[ij](?=\))")

_HINTS = {
    "slip": r"slip|lapse|careless",
    "c": r"guess|chance|loweras|floor|gamma|γ|acaso|azar",
    "d": r"upperas|ceiling|inatten|feasib",
    "a": r"dis[ck]r|trennsch|slope|alpha|α",
    "intercept": r"intercept|easiness",
    "b": r"diffic|dific|beta|β|xsi|thresh|location",
}
_LETTERS = {"a": "a", "b": "b", "c": "c", "g": "c", "d": "d", "u": "d"}

# Harmless names are made of three sorts of word. The first is harmless even beside a parameter's
# name, as in guess_se. The second is so beside any other word. The third is too common for that.
_ABOUT_A_PARAMETER = re.compile(
    r"se[sm]?|modlse|se[abcdgu]|[abcdgu]se|sd|stdev|stderr|variance|cov|lcl|ucl|"
    r"(resp|response|mean|avg)?times?|rt|secs?|seconds|minutes|latency|duration|d?dif|drift|"
    r"displ\w*|deleted|drop|std|err|erro|errors?|var|ci|ctt|classical"
)
_STATISTIC = re.compile(
    r"pvals?|pvalues?|pplus|facility|accuracy|omit\w*|missing|reached|skip\w*|\w*bis|\w*serial|"
    r"rpbi?|rit|rir|c?itc|corr|correlation|itemtotal|itemrest|ptm[ae]\w*|(in|out|mis|item)fit|"
    r"\w*msq|\w*mnsq|\w*zstd?|zh|chi|chisq\w*|p?sx2|px2|h2|communality|df|rms[edr]\w*|mad|sig|"
    r"resid\w*|info|information|theta|skew\w*|kurtosis|expos\w*|select\w*|usage|priority|"
    r"words?|length|readability|flesch|lexile|cost"
)
_LABEL = re.compile(
    r"version|grade|year|date|content|standard|objective|strand|domain|topic|section|chapter|"
    r"unit|form|booklet|position|dok|skill|competency|blueprint|distractor|option"
)
_COMMON = re.compile(
    r"[kmnprtz]|pb|it|prop|proportion|pct|percent\w*|correct|fit|weight|wt|count|points?|score|id|"
    r"code|level|order|key|mean|avg|average|cap"
)
_FILLER = re.compile(r"item|value|rate|index|total|of|raw|obs|observed|normal|formula|\d{3,}")
_SOUNDS_HARMLESS = re.compile(
    r"ci|(var|theta)\d+|(error|err)(rate|prob\w*)|\w*(slip|lapse|careless)(error|err)s?|"
    r"(guess|chance)\w*(ctt|classical)|(ctt|classical)(guess|chance)\w*|"
    r"(min|minimum|max|maximum|base|baseline|random|lower|upper)(accuracy|facility|pval\w*)"
)
"""Exceptions to those: c with the subscript i, a program's default names, and asymptotes."""
_ERROR_OF = re.compile(r"(?:se|stderr)(.+)|(.+?)(?:se|stderr)")
_ANSWER = re.compile(r"(p|prop|pct|percent|n|r|pb|option|distractor)([a-e])")
_STEP_WORD = re.compile(r"thr|thres\w*|steps?|taus?|deltas?|offsets?|cuts?|boundar\w+|schwelle\w*")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """A name's words and numbers, in lower case and without accents."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(word.lower() for word in _WORD.findall("".join(letters)))


@lru_cache(maxsize=4096)
def role_named(name: str) -> str | None:
    """The role of a column such as `b`, `IRT b`, `Slope (ai)` or `logit(g)`."""
    if role := _ROLE_OF.get(column_key(name)):
        return role
    if step_named(name) or re.search(r"\d(?!\s*pl)", name, re.IGNORECASE):
        return None
    parts = re.split(r"[()\[\]]", _SUBSCRIPTED.sub(r"\1", name))
    cores = ("".join(w for w in words(part) if not _QUALIFIERS.fullmatch(w)) for part in parts)
    roles = {_ROLE_OF.get(core) for core in cores if core}
    return roles.pop() if len(roles) == 1 else None


def step_named(name: str) -> tuple[str, int] | None:
    """The stem and number of a column such as `b2`, `tau.Cat2` or `Step 2 (di2)`."""
    match = _STEP.fullmatch(column_key(name))
    return (match[1], int(match[2])) if match and match[1] in STEP_FAMILIES else None


def role_hinted(name: str) -> str | None:
    """The parameter that a name suggests, as `guess_rate` and `b_new` do."""
    if (role := role_named(name)) in MEANINGS:
        return role
    letters = words(re.sub(r"^p([ac])$|^([abc])[ij]$", r"\1\2", name, flags=re.IGNORECASE))
    return role_hinted_by_word(name) or next(filter(None, map(_LETTERS.get, letters)), None)


def role_of_error(name: str) -> str | None:
    """The parameter whose standard error a name such as `se_c` or `guess.SE` claims to be."""
    match = _ERROR_OF.fullmatch(column_key(name))
    return role_named(match[1] or match[2]) if match else None


def names_a_step(name: str) -> bool:
    return any(map(_STEP_WORD.fullmatch, words(name)))


def answer_named(name: str) -> tuple[str, str] | None:
    """The statistic and the answer option of a column such as `prop_A`."""
    match = _ANSWER.fullmatch(column_key(name))
    return (match[1], match[2]) if match else None


def is_harmless(name: str) -> bool:
    """Whether a name is known to be no parameter's: a standard error, a fit, a time, a code."""
    parts = (*words(name), column_key(name))
    if _SOUNDS_HARMLESS.fullmatch(column_key(name)):
        return False
    if any(map(_ABOUT_A_PARAMETER.fullmatch, parts)):
        return True
    if {"a", "b"} & set(parts) and {"lower", "upper", "low", "high", "lo", "hi"} & set(parts):
        return True
    if role_hinted_by_word(name):
        return False
    if any(map(_STATISTIC.fullmatch, parts)):
        return True
    if answer := answer_named(name):
        return answer[1] in "be" or (answer[1] == "a" and answer[0] != "p")
    if any(map(_LABEL.fullmatch, parts)):
        return not (_LETTERS.keys() & set(parts) or names_a_step(name))
    return is_vague(name)


def is_vague(name: str) -> bool:
    """Whether a name has only words as common as p, level and weight."""
    telling = [word for word in words(name) if not _FILLER.fullmatch(word)]
    return bool(telling) and all(map(_COMMON.fullmatch, telling))


def role_hinted_by_word(name: str) -> str | None:
    joined = "".join(words(name))
    return next((role for role, pattern in _HINTS.items() if re.search(pattern, joined)), None)
