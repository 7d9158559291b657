"""What a run needs before its first job: a conda to deploy PySR, and its directory to itself.

The conda is a private one, in a cache that every study shares.
"""

import asyncio
import fcntl
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from platformdirs import user_cache_path

from itemcast.errors import ItemcastError

CONDA = ("conda>=24.7.1", "python=3.12")
# "final" keeps out channels that the user configured for other work.
CONDARC = (
    "channels: #!final\n  - conda-forge\nchannel_priority: strict\nnumber_channel_notices: 0\n"
)


def cache_folder() -> Path:
    """ITEMCAST_CACHE, or else the user's own cache."""
    return Path(os.environ.get("ITEMCAST_CACHE") or user_cache_path("itemcast")).absolute()


def provide_conda() -> None:
    """Put a `conda` command on PATH, fetching it from conda-forge on first use."""
    prefix = cache_folder() / "conda"
    installed = prefix / ".condarc"
    if not installed.exists():
        with _wait_for_lock("conda"):
            if not installed.exists():
                print(f"Installing conda in {prefix}", file=sys.stderr)
                asyncio.run(_install(prefix))
                _cache_bytecode(prefix)
                installed.write_text(CONDARC)
    os.environ["PATH"] = os.pathsep.join([str(prefix / "condabin"), *os.get_exec_path()])


def wait_for_other_set_ups(environments: Path) -> ExitStack:
    """Other studies wait until this is closed, since Snakemake deletes a half-built environment."""
    stack = ExitStack()
    if not any(environments.glob("*.env_setup_done")):
        print("PySR is not set up yet. That takes a few minutes, once.", file=sys.stderr)
        stack.enter_context(_wait_for_lock("environments"))
    return stack


def _wait_for_lock(name: str) -> IO[str]:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        lock = (cache_folder() / f"{name}.lock").open("w")
    except OSError as error:
        raise ItemcastError(
            f"{cache_folder()} can't hold PySR ({error.strerror}); "
            "set ITEMCAST_CACHE to a folder that you can write to"
        ) from None
    fcntl.lockf(lock, fcntl.LOCK_EX)
    return lock


def _cache_bytecode(prefix: Path) -> None:
    """Snakemake calls `conda info` on every run, which is much slower without bytecode."""
    python = prefix / "bin" / "python"
    subprocess.run([python, "-E", "-m", "conda", "info"], check=True, stdout=subprocess.DEVNULL)


async def _install(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    try:
        records = await solve(["conda-forge"], CONDA, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, show_progress=False)
    except Exception as error:  # rattler's errors share no narrower base
        raise ItemcastError(f"conda could not be fetched from conda-forge: {error}") from error


def claim_directory(directory: Path) -> None:
    """Hold the directory until this process ends. Snakemake's own lock outlives a killed run."""
    lock = os.open(directory / ".snakemake" / "itemcast.lock", os.O_WRONLY | os.O_CREAT, 0o666)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(lock)
        raise ItemcastError(f"another run of the study is using {directory}") from None
