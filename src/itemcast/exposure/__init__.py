"""Whether a cap holds: verification, verdicts, caps out of reach, and the audit's questions."""
