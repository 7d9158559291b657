"""The test-set RMSEs that Tack et al. (2024) report in their Tables 1 to 4, on USMLE items."""

from typing import NamedTuple


class PaperScore(NamedTuple):
    model: str
    difficulty: float
    response_time: float


PAPER_SCORES = (
    PaperScore("Mean (the shared task's baseline)", 0.311, 31.68),
    PaperScore("Stepwise regression", 0.343, 27.020),
    PaperScore("Lasso", 0.301, 24.116),
    PaperScore("Random forest", 0.305, 26.527),
    PaperScore("SVR", 0.310, 31.101),
    PaperScore("kNN", 0.307, 28.919),
    PaperScore("Ensemble", 0.308, 25.298),
    PaperScore("Clinical-Longformer, fine-tuned", 0.294, 24.829),
    PaperScore("ClinicalBERT, fine-tuned", 0.299, 25.643),
    PaperScore("Bio_ClinicalBERT, fine-tuned", 0.300, 26.310),
    PaperScore("Bio_ClinicalBERT_emrqa, fine-tuned", 0.302, 26.771),
    PaperScore("Clinical-BigBird, fine-tuned", 0.303, 26.555),
    PaperScore("BERT-ClinicalQA, fine-tuned", 0.306, 26.014),
    PaperScore("Bio_ClinicalBERT, fine-tuned with the exam task", 0.350, 26.504),
)
