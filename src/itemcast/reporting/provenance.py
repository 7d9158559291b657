"""What a reader needs in order to repeat a result, and to know that its inputs are the same."""

from importlib.metadata import version

from itemcast.bank.checksums import bank_checksum, checksum
from itemcast.cat.content import content_sequence
from itemcast.design.caps import item_caps
from itemcast.design.fields import WITH_ABILITIES
from itemcast.design.file import design_text
from itemcast.exposure.results import Calibration, Result
from itemcast.reporting.page import thousands

MOST_ABILITIES_LISTED = 25


def provenance(result: Result) -> dict[str, str]:
    bank, design = result.bank, result.design
    facts = {
        "Columns read": ", ".join(result.summary["columns_read"]) or "none",
        "Columns ignored": ", ".join(result.summary["columns_ignored"]) or "none",
        "Examinees": f"{thousands(result.verdict.examinees)} for the main figures",
        "Seed": str(design.seed),
        "Versions": ", ".join(f"{name} {version(name)}" for name in ("itemcast", "numba", "numpy")),
        "Bank checksum": bank_checksum(bank),
        "k checksum": checksum(bank.ids, result.k),
    }
    if isinstance(result, Calibration):
        facts["Examinees"] += f", {thousands(result.examinees)} in the whole calibration"
    if design.content is not None:
        content = content_sequence(bank, design)
        facts["Content checksum"] = checksum(content.names, content.of_item)
    if design.abilities is not None:
        facts["Abilities checksum"] = checksum((), design.abilities, design.ability_weights or ())
    if (starts := design.population.priors) is not None:
        facts["Starts checksum"] = checksum((), *starts.T)
    if design.cap_column is not None:
        facts["Caps checksum"] = checksum(bank.ids, item_caps(bank, design))
    return facts


def leaves_out_abilities(result: Result) -> bool:
    return len(result.design.abilities or ()) > MOST_ABILITIES_LISTED


def design_file(result: Result) -> str:
    """The settings as YAML for `--design`, less a long list of abilities and their priors."""
    if not leaves_out_abilities(result):
        return design_text(result.design)
    remark = "# The list of abilities is left out: give its file with --abilities.\n"
    return remark + design_text(result.design, ("abilities", *WITH_ABILITIES))
