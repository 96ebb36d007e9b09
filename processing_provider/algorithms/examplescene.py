"""geoholdout:examplescene, which simulates data to try the plugin on."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem

from ...core.diagnosis.simulation import Cause, Layout, Recipe, simulate
from ...core.language import tr
from ...core.progress import Progress
from .. import compat
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..tables import label_table


class ExampleSceneAlgorithm(Algorithm):
    """Simulates an image, labels and target labels, with leakage, a shift, both or neither."""

    GROUP = "data"
    TAGS = "simulate,demo,tutorial,sample data,synthetic"
    READS_RASTERS = False

    def about(self) -> tuple[str, str]:
        """Return the title, and help on diagnosing the scene."""
        return tr("Example scene"), tr(
            "Simulates an image with 10 m pixels, labels in its west and target labels in its "
            "east, with a fault of your choice. Give all three to Diagnose, with the field "
            "'label', and compare its verdict with the truth."
        )

    def define(self, form: Form) -> None:
        """Add the simulation's settings, and the image and both label layers as outputs."""
        defaults = Recipe()
        form.choice(
            "CAUSE",
            tr("Fault to plant"),
            tr(
                "Leakage adds local fields that can be memorised. Shift offsets the east's spectra."
            ),
            [tr("None"), tr("Leakage"), tr("Shift (failed generalisation)"), tr("Both")],
            defaults.cause.value,
        )
        form.number("RANGE", tr("Range (m)"), tr("How far the local fields reach."), defaults.range)
        form.integer("SIZE", tr("Size (pixels)"), tr("The image's side."), defaults.size)
        form.integer("SEED", tr("Seed"), tr("One seed gives one scene."), 0, least=0)
        advanced = form.advanced
        advanced.number(
            "STRENGTH", tr("Strength"), tr("Of the faults, from 0 to 1."), defaults.strength
        )
        advanced.integer(
            "SAMPLE_COUNT", tr("Labels"), tr("At most a third of the west."), defaults.samples
        )
        layouts = [tr("Small clusters"), tr("Larger fields"), tr("Scattered")]
        advanced.choice("LAYOUT", tr("Layout"), tr("How the labels lie."), layouts)
        advanced.switch("NUMBERS", tr("Numbers instead of classes"), tr("Make a regression task."))
        form.raster_output("RASTER", tr("Example image"), tr("A raster with 12 bands."))
        points = tr("Points with the field 'label'.")
        form.layer_output("LABELS", tr("Example labels"), points, compat.POINT_LAYER)
        form.layer_output("TARGET_LABELS", tr("Example target labels"), points, compat.POINT_LAYER)
        form.words(FIELD=tr("Label field"), EXPECTED_VERDICT=tr("The planted fault"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Simulate the scene, and write its image and labels."""
        recipe = Recipe(
            Cause(arguments["CAUSE"]),
            arguments["RANGE"],
            arguments["SIZE"],
            arguments["SAMPLE_COUNT"],
            arguments["STRENGTH"],
            Layout(arguments["LAYOUT"]),
            arguments["NUMBERS"],
            arguments["SEED"],
        )
        utm_33_north = compat.wkt(QgsCoordinateReferenceSystem("EPSG:32633"))
        scene = simulate(recipe, utm_33_north)
        outputs.figures(FIELD="label", EXPECTED_VERDICT=recipe.cause)
        if outputs.wanted("RASTER"):
            bands = {f"band {number}": band for number, band in enumerate(scene.cube, 1)}
            outputs.raster("RASTER", bands, scene.grid, float("nan"))
        for name, pixels in (("LABELS", scene.labelled), ("TARGET_LABELS", scene.target)):
            if outputs.wanted(name):
                outputs.layer(name, label_table(scene.samples(pixels)), progress.part(0.5, 0.5))
