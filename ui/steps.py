"""The one path through the dock: diagnose, improve, check and deliver."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessing, QgsProcessingUtils, QgsProject
from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QTabBar, QWidget

from ..core.errors import InputError
from ..core.language import tr
from ..core.reporting.first_screen import Step
from .check import unfinished
from .check.page import Checking
from .check.plan_form import Planning
from .controls.layer_guesses import is_plan
from .controls.widgets import column, fitted, holding, tip
from .diagnose.deployment import OTHER_IMAGE
from .diagnose.judgement import Judging
from .diagnose.page import Diagnosing
from .maps.current_map import CurrentMap, bundle_of, choose_for
from .maps.deliver_page import Delivering
from .maps.improve_page import Improving
from .maps.judgement_folder import JudgementFolder
from .maps.map_chooser import MapChooser
from .maps.map_folder import MapFolder
from .runs.history import Entry, History
from .runs.jobs import Jobs, algorithm
from .runs.recorded_inputs import DATA, layers_from, recall
from .runs.results import Results
from .runs.runner import Runner, shown
from .teach.page import Teaching

DIAGNOSE, IMPROVE, CHECK, DELIVER = range(4)


class Steps(QWidget):
    """The four pages, kept in step with the current map and the run that `results` shows.

    Improve acts on the run that it names. Check and Deliver act on the current map, which follows
    the user's choice of a run, as the shown run follows their choice of a map. While that map is
    being taught, the third page is Teach instead of Check.
    """

    #: With the number of the step that is now shown.
    turned = pyqtSignal(int)

    def __init__(
        self, canvas: Any, jobs: Jobs, runner: Runner, history: History, results: Results
    ) -> None:
        super().__init__()
        self._canvas = canvas
        self._runner = runner
        self._history = history
        self._results = results
        #: Whether labelling has taken the canvas to its points.
        self._is_at_points = False
        self._current = CurrentMap(self)
        self._chooser = MapChooser(self._current, runner.notice)
        self._judging = Judging(runner, history, self._current, lambda: self._improving.root)
        self._diagnosing = Diagnosing(canvas, runner, self._judging)
        self._improving = Improving(runner, self._diagnosing.inputs)
        self._checking = Checking(canvas, jobs, self._current, lambda: self._improving.root)
        self._teaching = Teaching(canvas, jobs, runner, self._current, self._improving)
        self._delivering = Delivering(jobs, runner, self._current, lambda: self._improving.root)
        self._planning = Planning(runner, self._current, lambda: self._improving.root)
        self._pages: tuple[QWidget, ...] = (
            self._diagnosing,
            self._improving,
            holding(column(self._planning, self._checking, self._teaching)),
            self._delivering,
        )
        self._tabs = fitted(QTabBar(), "steps")
        titles = (tr("Diagnose"), tr("Improve"), tr("Check"), tr("Deliver"))
        for number, title in enumerate(titles, 1):
            self._tabs.addTab(f"{number} {title}")
        self._tabs.setUsesScrollButtons(False)
        self._resume = runner.action(
            tr("Go on with the unfinished check"), "resume", self._resume_check
        )
        self.setLayout(column(self._tabs, self._resume, self._chooser, *self._pages))
        self._tabs.currentChanged.connect(self._turn)
        self._improving.mapped.connect(self._take_new_map)
        self._judging.judged.connect(self._take_judgement)
        self._diagnosing.wants_check.connect(self._check_own_map)
        self._diagnosing.inputs.own_map.switch.toggled.connect(self._turn)
        self._checking.wants_better_map.connect(self._make_better_map)
        self._checking.finished.connect(self._deliver)
        self._checking.wants_teaching.connect(self._teach)
        self._checking.nears_end.connect(self._teaching.prepare)
        self._teaching.switched.connect(self._show_map)
        self._teaching.finished.connect(self._take_taught_map)
        self._delivering.delivered.connect(self._show_statement)
        self._current.changed.connect(self._show_map)
        self._chooser.picked.connect(self._show_run_of_map)
        self._chooser.new_plan.toggled.connect(self._offer_planning)
        results.picked.connect(self._take_map_of_run)
        results.chosen.connect(self._show_basis)
        history.changed.connect(self._show_statement)
        runner.busy.connect(self._offer_resuming)
        self._turn()

    def follow(self, step: Step, entry: Entry) -> None:
        """Do what a piece of advice says, for the run that gave it."""
        record = entry.run.record

        def data(name: str, names: Any = DATA) -> dict[str, Any]:
            return recall(
                record, entry.folder, [*filter(algorithm(name).parameterDefinition, names)]
            )

        if step.action == "teach":
            self._teach_map_of(entry)
        elif step.action == "check" and record.get("judged"):
            self._judging.take(entry)
            self._tabs.setCurrentIndex(CHECK)
        elif step.action == "check" and record["algorithm"] == "improve":
            if folder := self._history.folder_of(entry):
                self._current.take_folder(folder)
                self._teaching.stop()
            else:  # It was made in the toolbox, so only the user knows its layers.
                self._current.take(None)
            self._tabs.setCurrentIndex(CHECK)
        elif step.action in ("improve", "check"):
            self._improve(entry, then=CHECK if step.action == "check" else IMPROVE)
        elif step.action == "target":
            self._tabs.setCurrentIndex(DIAGNOSE)
            self._diagnosing.inputs.use.choice.setCurrentIndex(OTHER_IMAGE)
        elif step.action == "drop":
            dropped = ", ".join(filter(None, [record["inputs"].get("DROP_BANDS"), step.bands]))
            if not self._diagnosing.inputs.differ_from(record):
                self._diagnosing.inputs.dropped.setText(dropped)
            self._runner.start(
                "diagnose", {**data("diagnose", record["inputs"]), "DROP_BANDS": dropped}
            )
        elif step.action == "split":
            blocks = shown(QgsProcessing.TEMPORARY_OUTPUT, "blocksplit", "OUTPUT")
            self._runner.start(
                "blocksplit", {**data("blocksplit", record["inputs"]), "OUTPUT": blocks}
            )
        elif step.action == "plan":
            self._plan_sites({**data("applicability"), "REPEATS": 1})

    def reset(self) -> None:
        """Start at the first step, with the map that a project which was just read remembers."""
        self._is_at_points = False
        self._tabs.setCurrentIndex(DIAGNOSE)
        self._diagnosing.inputs.reset()
        self._teaching.forget()
        self._current.restore()

    def pause(self) -> None:
        """Leave the Check page, so that a closed dock holds no keys and hides no map."""
        if self._tabs.currentIndex() == CHECK:
            self._is_at_points = False  # The user is turning to other work, so the view stays.
            self._tabs.setCurrentIndex(DELIVER)

    def shut_down(self) -> None:
        """Stop following the project and the canvas."""
        self._checking.shut_down()
        self._teaching.shut_down()
        self._current.shut_down()
        self._diagnosing.inputs.use.shut_down()

    def _turn(self) -> None:
        """Show the page of the chosen tab, with the run that belongs to it."""
        step = self._tabs.currentIndex()
        self._runner.question.withdraw()
        self._chooser.setVisible(step >= CHECK)
        for number, page in enumerate(self._pages):
            page.setVisible(number == step)
        self._results.setVisible(step <= IMPROVE)
        self._results.offer_runs(step != DELIVER)
        self._results.name_inputs(step != DELIVER)
        has_map = self._diagnosing.inputs.own_map.is_on
        first = tr("Judge") if has_map else tr("Diagnose")
        self._tabs.setTabText(DIAGNOSE, f"{DIAGNOSE + 1} {first}")
        if step == DIAGNOSE:
            self._results.show_last("applicability" if has_map else "diagnose")
        elif step == IMPROVE:
            self._results.show_entry(self._results.basis())
            self._show_basis()
        self._show_map()
        self.turned.emit(step)

    def _show_basis(self) -> None:
        basis = self._results.basis()
        self._improving.show_basis(basis, self._judging.map_to_beat(basis))

    def _show_map(self) -> None:
        """Show the current map on the pages for Check or Teach, and for Deliver."""
        self._checking.leave()
        self._teaching.leave()
        is_taught = self._teaching.is_open
        self._checking.setVisible(not is_taught)
        self._teaching.setVisible(is_taught)
        self._tabs.setTabText(CHECK, f"{CHECK + 1} " + (tr("Teach") if is_taught else tr("Check")))
        if self._tabs.currentIndex() >= CHECK:
            self._runner.question.withdraw()
        if self._tabs.currentIndex() == CHECK:
            page = self._teaching if is_taught else self._checking
            page.enter()
            self._is_at_points |= page.is_labelling
        elif self._is_at_points:
            self._zoom_to_map()
        self._offer_planning()
        self._show_statement()
        self._offer_resuming()

    def _zoom_to_map(self) -> None:
        """Show the whole map, where the canvas would else stay at the last point."""
        self._is_at_points = False
        if self._current.bundle:
            layer = self._current.bundle.map
            extent = self._canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
            self._canvas.zoomToFeatureExtent(extent)

    def _offer_planning(self) -> None:
        """A map without points is offered a plan at once, and any other on request."""
        bundle = self._current.bundle
        has_points = bundle is not None and bundle.points is not None
        new_plan = self._chooser.new_plan
        is_checking = self._tabs.currentIndex() == CHECK and not self._teaching.is_open
        new_plan.setVisible(has_points and is_checking)
        self._planning.setVisible(bundle is not None and (new_plan.isChecked() or not has_points))

    def _show_statement(self) -> None:
        """Under the last step stand the figures of the current map's statement, or none."""
        if self._tabs.currentIndex() == DELIVER:
            self._delivering.enter()
            entry = self._history.entry_with(self._delivering.record)
            self._results.show_entry(entry)
            self._results.setVisible(entry is not None)

    def _show_run_of_map(self) -> None:
        bundle = self._current.bundle
        if bundle and bundle.folder:
            self._results.show_entry(self._history.maker_of(bundle.folder))
            self._show_statement()

    def _take_map_of_run(self, entry: Entry) -> None:
        inputs = entry.run.record["inputs"]
        with self._runner.notice.refusals(entry.run.stored):
            if entry.run.record.get("judged"):
                self._judging.take(entry)
            elif folder := self._history.folder_of(entry):
                self._current.take_folder(folder)
            elif entry.run.record["algorithm"] == "mapaccuracy":
                maps = layers_from(inputs["MAP"])
                plans = [layer for layer in layers_from(inputs["LABELS"]) if is_plan(layer)]
                if maps and plans:
                    self._current.take(maps[0], plans[0])

    def _improve(self, entry: Entry, then: int) -> None:
        self._tabs.setCurrentIndex(IMPROVE)
        self._results.show_entry(entry)
        self._improving.start(lambda: self._tabs.setCurrentIndex(then))

    def _make_better_map(self) -> None:
        with self._runner.notice.refusals():
            if self._current.bundle:
                self._improve(self._judging.run_about(self._current.bundle.map), then=CHECK)

    def _check_own_map(self, parameters: dict[str, Any]) -> None:
        """Go to a map's points, which are drawn unless it has some."""
        layer_by_id = QgsProject.instance().mapLayer
        with self._runner.notice.refusals():
            self._current.take(layer_by_id(parameters["MAP"]))
            self._current.compare_with(layer_by_id(parameters.get("OTHER_MAP", "")))
            self._tabs.setCurrentIndex(CHECK)
            if self._current.bundle and self._current.bundle.points is None:
                self._planning.start({name: parameters[name] for name in ("TASK", "ZERO_IS_LABEL")})

    def _take_new_map(self, folder: MapFolder, other_id: str) -> None:
        """Load a new map, and make it the current one unless the user is labelling.

        It starts with the other map's points if they have labels, which it has not learnt.
        """
        with self._runner.notice.refusals():
            is_free = self._load_beside_check(folder)
            other = QgsProject.instance().mapLayer(other_id)
            if other is not None:
                other_bundle = bundle_of(other)
                is_taught = (folder.record() or {}).get("teaching")
                points = other_bundle.points if other_bundle.has_labels and not is_taught else None
                choose_for(folder.loaded("PREDICTION"), points, other)
            if is_free:
                self._current.take_folder(folder)

    def _take_judgement(self, folder: JudgementFolder) -> None:
        with self._runner.notice.refusals():
            if self._load_beside_check(folder) and (entry := self._history.maker_of(folder)):
                self._judging.take(entry)

    def _load_beside_check(self, folder: MapFolder) -> bool:
        """Load a run's layers, hidden from any check. Return whether no check is under way."""
        self._history.link(folder)
        folder.layers()
        self._checking.hide_predictions()
        self._teaching.hide_predictions()
        return not (self._checking.is_labelling or self._teaching.is_labelling)

    def _teach(self) -> None:
        with self._runner.notice.refusals():
            self._teaching.start()

    def _teach_map_of(self, entry: Entry) -> None:
        if entry.run.record["algorithm"] == "improve" and not self._history.folder_of(entry):
            raise InputError("Only a map that step 2 has made can be taught. Make one there.")
        self._take_map_of_run(entry)
        self._teaching.start()
        self._tabs.setCurrentIndex(CHECK)

    def _take_taught_map(self, folder: MapFolder) -> None:
        self._tabs.setCurrentIndex(DELIVER)
        self._current.take_folder(folder)
        self._delivering.pack_taught_map()

    def _deliver(self) -> None:
        self._tabs.setCurrentIndex(DELIVER)
        with self._runner.notice.refusals():
            self._delivering.start()

    def _plan_sites(self, data: dict[str, Any]) -> None:
        """Compute the dissimilarity index, and then draw a sampling plan from it."""
        index = QgsProcessingUtils.generateTempFilename("dissimilarity.tif")
        sites = {"DISSIMILARITY": index, "RASTER": data.get("TARGET_RASTER") or data.get("RASTER")}
        sites.update(
            AREA=data.get("PREDICTION_AREA"),
            OUTPUT=shown(QgsProcessing.TEMPORARY_OUTPUT, "samplingplan", "OUTPUT"),
        )
        self._runner.start(
            "applicability",
            {**data, "DISSIMILARITY": index},
            lambda _: self._runner.start("samplingplan", sites),
        )

    def _offer_resuming(self) -> None:
        is_left = unfinished.is_out_of_reach(self._current)
        self._resume.setToolTip(tip(unfinished.map_source()))
        self._resume.setVisible(is_left and not self._runner.is_busy)

    def _resume_check(self) -> None:
        self._tabs.setCurrentIndex(CHECK)
        try:
            unfinished.resume(self._current)
        finally:
            # Later, since QGIS is about to zoom to an empty project's first layers.
            QTimer.singleShot(0, self._show_map)
