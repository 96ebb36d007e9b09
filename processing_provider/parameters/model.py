"""The model."""

from __future__ import annotations

from ...core.evaluation.models import Kind, Model, parse_parameters
from ...ui.look import tr
from ..arguments import Arguments
from .form import Form


def add_model(form: Form) -> None:
    form.choice(
        "MODEL",
        tr("Model"),
        tr("Maximum likelihood, minimum distance and spectral angle predict only classes."),
        [
            tr("Extra trees"),
            tr("Random forest"),
            tr("Support vector machine"),
            tr("Nearest neighbours"),
            tr("Linear (LDA or ridge)"),
            tr("Gaussian maximum likelihood"),
            tr("Minimum distance"),
            tr("Spectral angle"),
            tr("Partial least squares"),
        ],
    )
    form.advanced.text(
        "MODEL_PARAMETERS",
        tr("Model parameters (JSON)"),
        tr('The model\'s scikit-learn parameters, such as {"n_estimators": 200}.'),
    )
    form.advanced.integer(
        "PCA",
        tr("Principal components (unset: all bands)"),
        tr("Reduce the standardised bands to this many components, inside each training fold."),
        least=0,
    )
    form.advanced.integer(
        "THREADS",
        tr("Threads (unset: all cores)"),
        tr("How many models are fitted at once. The result does not depend on it."),
        least=0,
    )


def read_model(arguments: Arguments) -> Model:
    parameters = parse_parameters(arguments["MODEL_PARAMETERS"] or "")
    return Model(Kind(arguments["MODEL"]), parameters, arguments["PCA"] or None)
