"""The parameters that choose the model and its score, and say how it is fitted."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.evaluation.learner import Learner
from ...core.evaluation.model_kinds import Kind, kind_names
from ...core.evaluation.models import Model, parse_parameters
from ...core.improvement.recipe import recipe_of
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.record import read_record
from ...core.statistics.metrics import CHOICES, all_metrics
from ...core.workflows.evaluate import ModelSettings
from ...core.workflows.steps.job_predictions import FolderModel
from ..arguments import Arguments
from .form import Form


def add_model(form: Form) -> None:
    """Add the kind of model with its settings, the score, and the output of tables."""
    form.choice(
        "MODEL",
        tr("Model"),
        tr("Maximum likelihood, minimum distance and spectral angle predict only classes."),
        _names(),
    )
    add_metric(form)
    add_tables(form)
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
    form.advanced.added.choice(
        "REDUCTION",
        tr("Kind of components"),
        tr("MNF orders them by signal against noise, as neighbouring pixels show it."),
        [tr("Principal components (PCA)"), tr("Minimum noise fraction (MNF)")],
    )
    form.advanced.switch(
        "EMBEDDINGS",
        tr("The bands are embeddings"),
        tr("Each pixel has already seen the model window, so the model gets no means over it."),
    )
    add_sample_limit(form)
    add_threads(form)


def add_model_record(form: Form) -> None:
    """Add the record of Improve the map, whose model then replaces MODEL."""
    form.advanced.record(
        "MODEL_RECORD",
        tr("Improved model"),
        tr("The record of Improve the map. Its predictors and models then replace the model."),
    )


def add_threads(form: Form) -> None:
    """Add the number of threads."""
    form.advanced.integer(
        "THREADS",
        tr("Threads (unset: all cores)"),
        tr("How many models are fitted at once. The result does not depend on it."),
        least=0,
    )


def add_sample_limit(form: Form) -> None:
    """Add the greatest number of samples to use."""
    form.advanced.integer(
        "MAX_SAMPLES",
        tr("Most samples to use (unset: 60,000; SVM: 5,000)"),
        tr("Of more labels, this many are drawn in whole patches, and serve all protocols alike."),
        least=10,
    )


def add_metric(form: Form) -> None:
    """Add the choice of the score, such as overall accuracy or R²."""
    form.advanced.added.choice(
        "METRIC",
        tr("Score"),
        tr("Automatic is overall accuracy for classes, and R² for numbers. AUC takes two classes."),
        [tr("Automatic"), *(all_metrics()[key].title for key in CHOICES[1:])],
    )


def add_tables(form: Form) -> None:
    """Add the output folder of tables and figures for a paper."""
    form.folder_output(
        "TABLES",
        tr("Tables and figures for a paper"),
        tr("Scores by protocol, model and class as CSV and LaTeX, and each plot as SVG and PDF."),
    )


def add_further_fits(form: Form) -> None:
    """Add other models to compare, and buffered leave-one-out."""
    form.advanced.choices(
        "COMPARE_MODELS",
        tr("Further models to compare"),
        tr("They run on the same splits, with their default parameters and the same PCA."),
        _names(),
    )
    form.advanced.integer(
        "LEAVE_ONE_OUT",
        tr("Buffered leave-one-out: test samples"),
        tr("Also test this many random samples one at a time, with the same buffer."),
        least=0,
    )


def read_trial(arguments: Arguments, progress: Progress) -> ModelSettings:
    """Return the model that is to be tested, its rivals, and how they are run."""
    model: Learner = FolderModel(title=tr("your model"))
    if arguments.get("JOBS"):
        model = FolderModel(title=tr("your model"), folder=arguments["JOBS"].path)
    elif arguments.get("MODEL_RECORD"):
        if any(arguments[name] for name in ("MODEL", "MODEL_PARAMETERS", "PCA", "REDUCTION")):
            raise InputError(
                "The model is given twice. Give MODEL_RECORD, or MODEL with its settings."
            )
        path = arguments["MODEL_RECORD"].path
        record = read_record(path)
        model = recipe_of(record, path.name)
        if record.get("teaching"):
            progress.alert(
                "'{file}' is the record of a taught map, but this run uses its model without the "
                "new labels. For the taught model, give its MODEL_FILE to Apply a saved model.",
                file=path.name,
            )
    elif "MODEL" in arguments:
        parameters = parse_parameters(arguments["MODEL_PARAMETERS"] or "")
        model = Model(
            Kind(arguments["MODEL"]),
            parameters,
            arguments["PCA"] or None,
            bool(arguments["REDUCTION"]),
        )
    others = sorted(set(arguments.get("COMPARE_MODELS") or ()) - {model.kind})
    rivals = tuple(Model(Kind(kind), {}, model.components, model.mnf) for kind in others)
    return ModelSettings(
        model,
        rivals,
        arguments.get("LEAVE_ONE_OUT") or 0,
        arguments.get("THREADS"),
        arguments["MAX_SAMPLES"],
        CHOICES[arguments["METRIC"]],
    )


def _names() -> list[str]:
    """Return the title of each kind of model, in the order of `Kind`."""
    return [names[0] for names in kind_names().values()]
