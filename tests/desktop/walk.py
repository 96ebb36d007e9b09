"""Inside QGIS: one leg of a random walk through the dock, from a start of QGIS to a crash.

The walker keeps a diary of what it did, and after every move compares that with the widgets in
sight and with the files on disk. It reads nothing of the dock's own bookkeeping.
"""

import json
import os
import random
import sys
import traceback
from pathlib import Path

import small_land
from desk import Desk
from qgis import utils
from small_land import CHECK, DELIVER, DIAGNOSE, IMPROVE, file_of, inputs_behind, inputs_shown

#: What a user mostly does after each move. Otherwise any move may follow.
USUAL_NEXT = {
    "start": ("change_input",),
    "change_input": ("run",),
    "run": ("improve",),
    "improve": ("label", "choose_points"),
    "label": ("deliver",),
    "deliver": ("change_input", "choose_map", "choose_run"),
    "choose_run": ("improve", "follow_advice"),
    "follow_advice": ("label",),
    "choose_map": ("choose_points", "label"),
    "choose_points": ("label",),
    "turn": ("choose_run", "choose_map"),
    "reopen": ("label", "deliver"),
}
USUAL_CHANCE = 0.7
#: How often labelling goes on under Teach.
TEACH_CHANCE = 0.25


class Walker:
    """Makes the moves. Each returns False if it cannot be made yet."""

    def __init__(self, folder, seed):
        self.folder = folder
        self.random = random.Random(seed)  # noqa: S311
        #: For the trips to Teach, which thus leave the order of the moves alone.
        self.trips = random.Random(f"teach {seed}")  # noqa: S311
        self.desk = Desk()
        self.diary_file = folder / "diary.json"
        #: `maps` has each map's inputs, and `labels` each file's labels by site. `lessons` has
        #: those that were entered under Teach, by the map's folder.
        self.diary = {"moves": [], "maps": {}, "labels": {}, "delivered": [], "lessons": {}}
        #: The inputs and the map of each run by its title, as far as this start of QGIS has seen.
        self.runs = {}

    def start(self):
        desk = self.desk
        desk.window.setGeometry(0, 0, 1400, 1050)
        if self.diary_file.exists():
            self.diary = json.loads(self.diary_file.read_text())
            assert desk.project.read(str(self.folder / "project.qgz"))
        else:
            for file in small_land.write_inputs(self.folder).values():
                desk.project.setCrs(desk.load(file).crs())
            assert desk.project.write(str(self.folder / "project.qgz"))
        self.open_dock()
        if desk["resume"].isVisible():
            desk.press("resume")

    def open_dock(self):
        self.desk.open_dock()
        self.desk.choose("MODEL", 4)
        self.desk["REPEATS"].setValue(1)
        self.desk.choose("RASTER", self.random.choice([*small_land.WIDTHS]))
        self.desk.choose("LABELS", self.random.choice(small_land.LABELS))

    def walk(self, steps):
        last = "start"
        while steps:
            is_usual = self.random.random() < USUAL_CHANCE
            move = self.random.choice(USUAL_NEXT[last] if is_usual else [*USUAL_NEXT][1:])
            self.diary["moves"].append(move)
            if getattr(self, move)() is False:
                self.diary["moves"].pop()
                continue
            self.check_maps()
            self.check_statements()
            self.check_labels()
            last = move
            steps -= 1

    # The moves.

    def change_input(self):
        self.go_to(DIAGNOSE)
        choices = {
            "RASTER": small_land.WIDTHS,
            "LABELS": small_land.LABELS,
            "FIELD": small_land.FIELDS,
        }
        # The image most often, since maps of the same classes can share their points.
        name = self.random.choice(["RASTER", *choices])
        (other,) = set(choices[name]) - {self.desk[name].currentText()}
        self.desk.choose(name, other)

    def run(self):
        desk = self.desk
        self.go_to(DIAGNOSE)
        entered = [desk[name].currentText() for name in ("RASTER", "LABELS", "FIELD")]
        desk.press("run")
        assert desk["notice"].text() == ""
        self.runs[desk["runs"].currentText()] = (entered, None)

    def improve(self):
        desk = self.desk
        is_listed = desk["runs"].isVisible() and desk["runs"].isEnabled()
        chosen = self.runs.get(desk["runs"].currentText()) if is_listed else None
        self.go_to(IMPROVE)
        shown = inputs_shown(desk)
        if not shown:
            return False
        before = set(self.folder.rglob("map.tif"))
        desk.press("improve")
        assert desk["notice"].text() == ""
        (made,) = set(self.folder.rglob("map.tif")) - before
        truth = inputs_behind(made)
        for inputs in [*shown, *inputs_shown(desk), *(chosen or ())[:1]]:
            assert inputs == truth, f"INPUTS: {inputs} were shown, and {truth} were mapped"
        self.diary["maps"][str(made)] = truth
        self.runs[desk["runs"].currentText()] = (truth, made)

    def label(self):
        desk = self.desk
        self.go_to(CHECK)
        if not desk["skip"].isVisible():
            return False
        if desk["back"].isEnabled() and self.random.random() < 0.3:
            desk.type_key("\b")
        labels = self.diary["labels"].setdefault(str(file_of(desk["check_points"])), {})
        for _ in range(self.random.randint(6, 14)):
            if desk["skip"].isEnabled():
                site, label = small_land.label_point(desk)
                labels[site] = label
                self.check_labels()
        if self.trips.random() < TEACH_CHANCE:
            self.teach()

    def teach(self):
        """Label and undo under Teach, perhaps with a look at the map, and go back to the check."""
        desk = self.desk
        self.diary["moves"].append("teach")
        folder = file_of(desk["MAP"]).parent
        desk.press("teach")
        assert desk["teach_point"].isVisible(), desk["notice"].text() + desk["teach_notice"].text()
        entered = []
        for _ in range(self.trips.randint(3, 12)):
            action = self.trips.choice(["undo", "look", *["label"] * 6])
            if action == "undo" and entered:
                desk.type_key("\b")
                entered.pop()
            elif action == "look":
                desk.type_key(" ")
                desk.type_key(" ")
            elif desk["teach_skip"].isEnabled():
                entered.append(small_land.label_point(desk, "teach_labelling")[0])
        desk.press("teach_leave")
        self.diary["lessons"].setdefault(str(folder), []).extend(entered)
        self.check_lessons()

    def choose_run(self):
        self.go_to(self.random.choice([DIAGNOSE, IMPROVE]))
        if not self.desk["runs"].isEnabled():
            return False
        self.desk.choose("runs", self.random.randrange(self.desk["runs"].count()))

    def follow_advice(self):
        """Go from a run of Improve to the check of its map."""
        desk = self.desk
        titles = [title for title, (_, made) in self.runs.items() if made]
        titles = [title for title in titles if desk["runs"].findText(title) >= 0]
        if not titles:
            return False
        title = self.random.choice(titles)
        self.go_to(IMPROVE)
        desk.choose("runs", title)
        desk.press("do_check")
        made = self.runs[title][1]
        assert file_of(desk["MAP"]) == made, f"INPUTS: the check of '{title}' has another map"

    def choose_map(self):
        return self.choose_other("MAP")

    def choose_points(self):
        return self.choose_other("check_points")

    def deliver(self):
        desk = self.desk
        self.go_to(CHECK)
        if not (desk["to_deliver"].isVisible() and desk["to_deliver"].isEnabled()):
            return False
        map_file = file_of(desk["MAP"])
        points_file = file_of(desk["check_points"])
        before = self.statements()
        if self.random.random() < 0.5:
            desk.press("to_deliver")
        else:
            self.go_to(DELIVER)
            desk.press("deliver")
        written = [page for page, time in self.statements().items() if time != before.get(page)]
        assert len(written) == (0 if desk["notice"].text() else 1)  # It may be refused.
        for page in written:
            assert page.parent == map_file.parent, f"STATEMENT: {page} is of {map_file}"
            record = json.loads(page.with_suffix(".json").read_bytes())
            assert record["points"]["labelled"] == len(self.diary["labels"][str(points_file)])
            self.diary["delivered"].append([str(map_file.parent), str(points_file.parent)])

    def turn(self):
        self.go_to(self.random.randrange(4))

    def reopen(self):
        """Save the project, and open it in a new dock. The same map and points must be back."""
        desk = self.desk
        self.go_to(CHECK)
        before = [file_of(desk[name]) for name in ("MAP", "check_points")]
        assert desk.project.write()
        desk.project.clear()
        assert utils.unloadPlugin("geoholdout")
        assert utils.loadPlugin("geoholdout")
        assert utils.startPlugin("geoholdout")
        assert desk.project.read(str(self.folder / "project.qgz"))
        self.open_dock()
        self.go_to(CHECK)
        assert [file_of(desk[name]) for name in ("MAP", "check_points")] == before

    def go_to(self, step):
        self.desk["steps"].setCurrentIndex(step)
        self.desk.settle()

    def choose_other(self, name):
        self.go_to(CHECK)
        picker = self.desk[name]
        others = [at for at in range(1, picker.count()) if at != picker.currentIndex()]
        if not others:
            return False
        self.desk.choose(name, self.random.choice(others))

    def statements(self):
        return {page: page.stat().st_mtime_ns for page in self.folder.rglob("*statement*.html")}

    # The invariants.

    def check_maps(self):
        """Each map comes from the inputs that are shown with it."""
        desk = self.desk
        for file, inputs in self.diary["maps"].items():
            assert inputs_behind(file) == inputs, f"INPUTS: {file} has been replaced"
        if desk["MAP"].isVisible() and file_of(desk["MAP"]):
            truth = inputs_behind(file_of(desk["MAP"]))
            assert inputs_shown(desk) == [truth], f"INPUTS: the map is of {truth}"

    def check_statements(self):
        """Each statement lies beside its own map, and is offered with no other."""
        for page in self.statements():
            record = json.loads(page.with_suffix(".json").read_bytes())
            stated = Path(record["inputs"]["MAP"]["path"])
            assert stated == page.with_name("map.tif"), f"STATEMENT: {page} is of {stated}"
        for map_folder, _ in self.diary["delivered"]:
            assert Path(map_folder, "accuracy_statement.html").is_file(), "STATEMENT: it is gone"
        if self.desk["statement"].isVisible():
            own = file_of(self.desk["MAP"]).with_name("accuracy_statement.html")
            assert str(own) in self.desk["delivered"].text(), "STATEMENT: another map's is offered"

    def check_labels(self):
        """No label that was entered is missing from the file on disk."""
        for file, entered in self.diary["labels"].items():
            found = small_land.labels_in_a_copy(file)
            assert found == entered, f"LABELS: {file} has {len(found)} of {len(entered)}"

    def check_lessons(self):
        """Each point that was labelled under Teach has a label in its map's folder."""
        for folder, sites in self.diary["lessons"].items():
            files = Path(folder).glob("teaching*/points_*.gpkg")
            found = {site for file in files for site in small_land.labels_in_a_copy(file)}
            assert found >= set(sites), f"LABELS: the lessons of {folder} lack some"


def inside(folder, seed, steps):
    walker = Walker(Path(folder), seed)
    sys.excepthook = lambda *raised: traceback.print_exception(*raised)
    try:
        walker.start()
        walker.walk(int(steps))
        if walker.random.random() < 0.5:
            walker.desk.project.write()
    except Exception:
        traceback.print_exc()
    walker.diary["moves"].append("crash")
    walker.diary_file.write_text(json.dumps(walker.diary))
    sys.stderr.flush()
    os._exit(0)
