"""The design file that repeats a run. It holds the lists that a page may not."""

import os
from hashlib import sha256
from itertools import count
from pathlib import Path

from itemcast.bank.checksums import checksum
from itemcast.design.file import design_text
from itemcast.design.model import Design
from itemcast.errors import ItemcastError
from itemcast.exposure.results import Calibration, Result
from itemcast.files import PathLike
from itemcast.messages import as_flag, list_all

_SEAL = "# Written by itemcast, which replaces this file only while it is unchanged: "
_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
"""Where /dev/stdout and its like are, which pass for plain files once they are redirected."""


def design_file(result: Result, folder: PathLike = ".") -> str:
    """Every setting of a result, as the design file that repeats it on the same bank.

    It lists the exclusions, enemies, constraints and abilities, so it is as secret as the bank.

    Args:
        result: What `calibrate`, `simulate` or `predict` returned.
        folder: Where the file will be kept. The path of any `attributes` is relative to it.

    Returns:
        YAML, to be saved as UTF-8.

    Raises:
        ItemcastError: The `attributes` were a DataFrame, which a file can't name.

    Examples:
        >>> result = itemcast.simulate("examples/bank.csv", scale=1.7, exclude="M001", examinees=99)
        >>> "exclude: [M001]" in itemcast.design_file(result)
        True
    """
    if not isinstance(result, Result):
        raise ItemcastError(
            "a design file repeats a run of simulated examinees, so give what calibrate, "
            "predict or simulate returned without `responses`"
        )
    body = (
        f"# It is for the k with checksum {checksum(result.bank.ids, result.k)}.\n"
        f"# To repeat it, {how_to_repeat(result)}.\n"
        + design_text(stated_design(result), folder=Path(folder))
    )
    return _sealed(body)


def stated_design(result: Result) -> Design:
    """With its blueprint, even if that was only audited."""
    return getattr(result, "audited_design", None) or result.design


def how_to_repeat(result: Result) -> str:
    others = [as_flag("conditional")] if result.conditional else []
    if not isinstance(result, Calibration):
        others.append(as_flag("examinees", result.tally.examinees))
        if friends := [str(each.friends) for each in getattr(result, "preknowledge", ())]:
            others.append(as_flag("friends", ",".join(friends)))
        if result.blueprint and not result.blueprint.enforced:
            others.append(as_flag("enforce", False))
        if result.is_controlled:
            others.append(f"the same k as {as_flag('exposure')}")
    given = list_all(["the same bank", f"this file as {as_flag('design')}", *others])
    return f"run the same command with {given}"


def file_beside(
    k_file: Path, result: Result, given: Path | None, outputs: list[Path]
) -> dict[Path, str]:
    """The design file to write: k.design.yaml for k.csv, or k.design-2.yaml if that is taken.

    There is none for a stream, or if the design that was `given` is that very file already.
    """
    if k_file.parent in _STREAM_FOLDERS or (k_file.exists() and not k_file.is_file()):
        return {}
    text, taken = design_file(result, k_file.parent), {path.resolve() for path in outputs}
    stem = k_file.name.removesuffix(".csv")
    for number in count(1):
        path = k_file.with_name(f"{stem}.design{'' if number == 1 else f'-{number}'}.yaml")
        if path.resolve() in taken:
            continue
        if not os.path.lexists(path):
            break
        ours = _own_text(path)
        if ours and given and given.exists() and path.samefile(given):
            if ours == text:
                return {}
        elif ours:
            break
    return {path: text}


def _sealed(body: str) -> str:
    return f"{_SEAL}{sha256(body.encode()).hexdigest()[:16]}\n{body}"


def _own_text(path: Path) -> str | None:
    """None unless we wrote the file, nobody has edited it, and it may be written again."""
    if not path.is_file() or not os.access(path, os.R_OK | os.W_OK):
        return None
    text = path.read_text(encoding="utf-8", errors="replace")
    return text if text == _sealed(text.partition("\n")[2]) else None
