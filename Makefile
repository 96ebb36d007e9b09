# `make demo` and `make test` find or install QGIS themselves; see scripts/with-qgis.
PYTHON ?= python3
PROFILE ?= default

.PHONY: demo test lint install package clean

demo:
	@scripts/with-qgis python scripts/demo.py build/demo

test:
	scripts/with-qgis python -m pytest $(TESTS)

lint:
	scripts/lint

install:
	@$(PYTHON) scripts/package.py install "$(PROFILE)"

package:
	@$(PYTHON) scripts/package.py zip dist

clean:
	rm -rf build dist
