# PG_CONFIG chooses the PostgreSQL to build for. Only `install` writes to it.
PG_CONFIG ?= pg_config
export PG_CONFIG

CARGO_TESTS = --locked --package serialno-tests

.PHONY: help demo test test-all bench soak fuzz lint install package setup
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' Makefile

demo: ## Set up, build, and show serialno on throwaway servers
	@scripts/setup demo
	scripts/cargo-pg build --locked
	cargo run $(CARGO_TESTS) --bin demo

# One run for the whole workspace would join the crates' features, and so build their dependencies a second time.
test: setup ## Set up and run the tests (ONLY=word: those with it in their name)
	scripts/cargo-pg build --locked
	cargo test --locked --package serialno-core -- $(ONLY)
	cargo test --locked --package serialno -- $(ONLY)
	cargo test $(CARGO_TESTS) --no-fail-fast -- $(ONLY)

test-all: test ## The same, then the slow tests and every supported server (JOBS="slow pg18": only those)
	scripts/test-matrix $(JOBS)

bench: setup ## Time each case beside its baseline (ONLY=words: those cases; SMOKE=1: a trial run; RECORD=1: update the docs)
	scripts/cargo-pg build --locked --release
	cargo run $(CARGO_TESTS) --release --bin bench -- \
		$(if $(SMOKE),--smoke) $(if $(RECORD),--record) $(if $(ROUNDS),--rounds=$(ROUNDS)) $(ONLY)

soak: setup ## Take numbers under random faults, and check them (DURATION=seconds SEED=n FAULTS=n NUMBERS=n)
	cargo run $(CARGO_TESTS) --profile $(or $(PROFILE),release) --bin soak -- \
		$(DURATION:%=seconds=%) $(SEED:%=seed=%) $(FAULTS:%=faults=%) $(NUMBERS:%=numbers=%)

fuzz: ## Fuzz the parsers in core (ONLY=format, key or period; DURATION=seconds for each)
	@scripts/setup build
	cargo fuzz --version || cargo install --locked cargo-fuzz
	cd core && for target in $(or $(ONLY),format key period); do \
		cargo fuzz run --sanitizer none $$target -- -dict=fuzz/words.dict -max_len=1024 \
			-max_total_time=$(or $(DURATION),600) -print_final_stats=1 || exit; \
	done

lint: ## Check formatting, and run the linters
	@scripts/setup lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --exclude serialno-extension --all-targets -- -D warnings
	scripts/cargo-pg clippy --locked --all-targets -- -D warnings
	SERIALNO_FEATURES= scripts/cargo-pg clippy --locked --all-targets -- -D warnings
	cargo fmt --manifest-path core/fuzz/Cargo.toml --check
	cargo clippy --locked --manifest-path core/fuzz/Cargo.toml -- -D warnings
	git grep --untracked -lzE '^#!.*\b(ba)?sh$$' -- ':!*.md' | xargs -0 shellcheck
	scripts/lint-lua
	$(MAKE) -C examples lint

install: ## Install the extension into the PostgreSQL of PG_CONFIG (DESTDIR=dir: under dir)
	@scripts/setup build
	scripts/install-extension

package: ## Build a .deb of the extension for PG_CONFIG and an archive of the command, in target/package
	@scripts/setup package
	scripts/package extension target/package
	scripts/package command target/package

setup: ## Install what the tests need
	@scripts/setup test
