PYTHON ?= python3
BIN := .venv/bin
TYPESCRIPT := .ci/tools/typescript-7.1.2

.PHONY: demo test lint

# The whole job with no key. The packet goes to demo/, which git ignores.
demo: .venv/.demo
	$(BIN)/python examples/demo.py $(DEMO_MODEL)

test: .venv/.test
	$(BIN)/python -m pytest -n auto --dist worksteal -q -m "not slow"

lint: .venv/.lint $(TYPESCRIPT)/node_modules/.bin/tsc
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(TYPESCRIPT)/node_modules/.bin/tsc --checkJs --project tsconfig.json

.ci/tools/typescript-%/node_modules/.bin/tsc:
	npm install --silent --prefix .ci/tools/typescript-$* --no-audit --no-fund typescript@$*

.venv/.demo: EXTRAS = local
.venv/.test: EXTRAS = test,mcp,web,search,keys,completion,bedrock,vertex,copilot
.venv/.lint: EXTRAS = lint,mcp,web,search,keys,completion,copilot,local
.venv/.real: EXTRAS = test,real,mcp,web,search,keys,completion,copilot,local,ocr

.venv/.%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check -c constraints.txt -e ".[$(EXTRAS)]"
	touch $@
