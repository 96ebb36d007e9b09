"""Running an algorithm in this process, as the toolbox does."""

import json
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback, QgsProject


class Results(dict):
    log = ""

    @property
    def record(self):
        return json.loads(Path(self["RECORD"]).read_text(encoding="utf-8"))


def create(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"geoholdout:{name}")


def run_algorithm(name, context=None, feedback=None, **parameters):
    """Reports are drawn only where a test asks for one, since that takes a second."""
    algorithm = create(name)
    unknown = [key for key in parameters if algorithm.parameterDefinition(key) is None]
    assert not unknown, "QGIS would silently ignore these parameters"
    if context is None:
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
    feedback = feedback or QgsProcessingFeedback()
    parameters = {key: str(v) if isinstance(v, Path) else v for key, v in parameters.items()}
    if algorithm.parameterDefinition("REPORT"):
        parameters.setdefault("REPORT", None)
    found, succeeded = algorithm.run(parameters, context, feedback, {}, False)
    assert succeeded, feedback.textLog()
    results = Results(found)
    results.log = feedback.textLog()
    return results
