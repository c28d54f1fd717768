# Installs what the examples depend on, and lints them. The tests in tests/tests/examples run them.
BIN = $(CURDIR)/.venv/bin
CACHE = $(CURDIR)/.venv/cache

.PHONY: lint python node

lint: python node
	$(BIN)/ruff format --check --cache-dir $(CACHE)/ruff
	$(BIN)/ruff check --cache-dir $(CACHE)/ruff
	cd sqlalchemy && $(BIN)/mypy --strict --cache-dir $(CACHE)/sqlalchemy .
	cd django && DATABASE_URL=postgres:///lint $(BIN)/mypy --cache-dir $(CACHE)/django .
	cd drizzle && npm run --silent lint
	javac -Xlint:all -Werror -d $(CACHE)/classes jdbc/*.java

python: .venv/installed
node: drizzle/node_modules/.package-lock.json

.venv/installed: requirements.txt django/requirements.txt sqlalchemy/requirements.txt
	python3 -m venv --clear .venv
	$(BIN)/pip install --quiet --no-compile --requirement requirements.txt
	touch $@

drizzle/node_modules/.package-lock.json: drizzle/package-lock.json
	cd drizzle && npm ci --silent --ignore-scripts
