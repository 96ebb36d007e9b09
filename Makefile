# `make demo` and `make test` find or install QGIS themselves; see scripts/with-qgis.
PYTHON ?= python3
PROFILE ?= default
DATA ?= ../shared/data
# For truth, improve, judge, teach and tune: a folder that keeps their runs.
RUNS ?=

.PHONY: demo notebook picture manual reference test test-all bench bench-all calibrate comparing truth improve judge teach tune elsewhere lint install package clean

demo:
	@scripts/with-qgis python scripts/demo.py build/demo

notebook:
	scripts/without-qgis python -m pip install -q nbconvert ipykernel
	mkdir -p build/notebook
	cp examples/from_files_to_map.ipynb examples/example_files.py build/notebook
	scripts/without-qgis python -m nbconvert --execute --to html build/notebook/from_files_to_map.ipynb

picture:
	scripts/with-qgis python scripts/picture.py docs/dock.png

manual: picture
	scripts/with-qgis python scripts/manual.py "$(DATA)"

reference:
	scripts/with-qgis python scripts/reference.py > docs/algorithms.md
	scripts/with-qgis python scripts/reference.py html > resources/help.html

# One process a core, so further threads of BLAS would only wait for each other. A file's tests
# share their fixtures, so they stay in one process, and conftest.py orders the files. With bytecode,
# each QGIS that a test starts need not compile the plugin again.
test:
	OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= scripts/with-qgis \
		python -m pytest -n auto --dist loadfile --no-loadscope-reorder $(TESTS)

test-all:
	QGIS_BUILD=system $(MAKE) test TESTS=--all-cases
	QGIS_BUILD=conda $(MAKE) test TESTS=--all-cases

bench:
	scripts/peers
	scripts/with-qgis python benchmarks/speed.py "$(DATA)" autocorrelation
	scripts/with-qgis python benchmarks/scale.py build/scenes
	scripts/with-qgis python benchmarks/mapping_speed.py "$(DATA)" build/scenes

bench-all: bench
	scripts/with-qgis python benchmarks/split_memory.py
	scripts/with-qgis python benchmarks/map_scores.py "$(DATA)"
	scripts/with-qgis python benchmarks/fieldwork.py "$(DATA)"
	scripts/with-qgis python benchmarks/valid_samples.py "$(DATA)"
	scripts/with-qgis python benchmarks/finishing.py "$(DATA)"
	scripts/with-qgis python benchmarks/finished_tile.py build/scenes
	scripts/with-qgis python benchmarks/shortcuts.py "$(DATA)"
	scripts/with-qgis python benchmarks/speed.py "$(DATA)" evaluation diagnosis
	scripts/with-qgis python benchmarks/mapping_speed.py "$(DATA)" build/scenes small:all woods:all hyperspectral
	scripts/with-qgis python benchmarks/mapping_loss.py "$(DATA)" $(RUNS)
	scripts/with-qgis python benchmarks/dock.py build/scenes small medium large hyperspectral
	scripts/with-qgis python benchmarks/scale.py build/scenes hyperspectral tenfold tile

calibrate:
	scripts/with-qgis python benchmarks/calibration.py

comparing:
	OPENBLAS_NUM_THREADS=1 scripts/without-qgis python benchmarks/comparing.py models
	OPENBLAS_NUM_THREADS=1 scripts/without-qgis python benchmarks/comparing.py encoders
	OPENBLAS_NUM_THREADS=1 scripts/without-qgis python benchmarks/encoders.py "$(DATA)"

truth:
	scripts/with-qgis python benchmarks/truth.py "$(DATA)" $(RUNS)

improve:
	scripts/with-qgis python benchmarks/improvement.py "$(DATA)" $(RUNS)

teach:
	OPENBLAS_NUM_THREADS=1 scripts/with-qgis python benchmarks/teach.py "$(DATA)" $(RUNS)

judge:
	OPENBLAS_NUM_THREADS=1 scripts/with-qgis python benchmarks/judge.py "$(DATA)" $(RUNS)

tune:
	scripts/with-qgis python benchmarks/tune.py "$(DATA)" $(RUNS)

elsewhere:
	scripts/elsewhere qt6
	scripts/elsewhere lowest
	scripts/elsewhere windows

lint:
	scripts/lint

install:
	@$(PYTHON) scripts/package.py install "$(PROFILE)"

package:
	@$(PYTHON) scripts/package.py zip dist

clean:
	rm -rf build dist
