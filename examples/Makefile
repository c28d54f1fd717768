# Installs what the examples depend on, and lints them. The tests in tests/tests/examples run them.
BIN = $(CURDIR)/.venv/bin
CACHE = $(CURDIR)/.venv/cache

.PHONY: lint python node

lint: python node
	$(BIN)/ruff format --check --cache-dir $(CACHE)/ruff
	$(BIN)/ruff check --cache-dir $(CACHE)/ruff
	cd sqlalchemy && $(BIN)/mypy --strict --cache-dir $(CACHE)/sqlalchemy .
	cd django && DATABASE_URL=postgres:///lint $(BIN)/mypy --cache-dir $(CACHE)/django .
	npx biome ci --error-on-warnings
	npx tsc
	cd rails && rubocop --cache false --format quiet
	javac -Xlint:all -Werror -d $(CACHE)/classes jdbc/*.java

python: .venv/installed
node: prisma/generated/client.ts

.venv/installed: requirements.txt django/requirements.txt sqlalchemy/requirements.txt
	python3 -m venv --clear .venv
	$(BIN)/pip install --quiet --no-compile --requirement requirements.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent --ignore-scripts --no-audit

# The client needs no schema engine, and naming one keeps Prisma from downloading it.
prisma/generated/client.ts: node_modules/.package-lock.json prisma/schema.prisma
	cd prisma && CHECKPOINT_DISABLE=1 PRISMA_SCHEMA_ENGINE_BINARY=/bin/false npx prisma generate --no-hints
