"""Calibrated pools, read back from a study's results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from itemcast.arrays import FloatArray
from itemcast.bank.model import Bank
from itemcast.design.model import Design
from itemcast.study.naming import ALL
from itemcast.study.results import Settings, design_at, read_pool, read_result


@dataclass(frozen=True, eq=False)
class CalibratedPool:
    """A pool, and its k as calibrated for one design."""

    name: str
    bank: Bank
    design: Design
    k: FloatArray


def read_calibrated_pools(
    designs: Mapping[str, Settings],
    pool_files: Sequence[str],
    k_files: Sequence[str],
    theta: str,
) -> list[CalibratedPool]:
    """`designs` maps each pool's name to its settings, in the files' order.

    For ALL, a pool comes once for each population in its file of k.
    """
    pools = []
    for (name, settings), pool_file, k_file in zip(
        designs.items(), pool_files, k_files, strict=True
    ):
        bank = read_pool(pool_file, settings)
        if theta == ALL:
            tables = dict(list(read_result(k_file).groupby("theta", sort=False)))
        else:
            tables = {theta: read_result(k_file, theta)}
        pools += [
            CalibratedPool(name, bank, design_at(settings, str(population)), table["k"].to_numpy())
            for population, table in tables.items()
        ]
    return pools
