"""For staff: the accuracy that the README claims, against what its C and σ really reach."""

# mypy: disable-error-code="import-not-found"

import numpy as np
from part4_tuning import best, cross_validated, search, tuning_data
from readme_values import SPELLINGS, tuned_value
from sklearn.metrics.pairwise import rbf_kernel

from grader.errors import Failure
from grader.experiments.lab import Lab, experiment


@experiment
def reported_tuning(lab: Lab) -> None:
    """The tuned values in the README.

    Accuracies use the folds of the search, with scikit-learn's Gaussian kernel, so they do not
    depend on the submission's code.
    """
    X, y = tuning_data(lab)

    def kernel_matrix(sigma: float) -> np.ndarray:
        return rbf_kernel(X, gamma=0.5 / sigma**2)

    readme, claimed = lab.hand_in("README"), {}
    for name in SPELLINGS:
        try:
            claimed[name] = tuned_value(readme, name)
        except Failure as failure:
            lab.problem(str(failure))
    C, sigma = claimed.get("C"), claimed.get("sigma")
    reached = round(cross_validated(kernel_matrix(sigma), y, C), 3) if C and sigma else None
    best_C, best_sigma, best_accuracy = best(search(kernel_matrix, y))
    lab.table(
        ["values", "C", "σ", "accuracy"],
        [
            ("claimed in the README", C, sigma, claimed.get("accuracy")),
            ("really reached with those", C, sigma, reached),
            ("best on the grid", best_C, best_sigma, round(best_accuracy, 3)),
        ],
    )
