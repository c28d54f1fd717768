# PG_CONFIG chooses the PostgreSQL to build for. Only `install` writes to it.
PG_CONFIG ?= pg_config
export PG_CONFIG

CARGO_TESTS = --locked --package serialno-tests

.PHONY: help demo test bench lint install setup
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' Makefile

demo: ## Set up, build, and show serialno on throwaway servers
	@scripts/setup demo
	scripts/cargo-pg build --locked
	cargo run $(CARGO_TESTS) --bin demo

test: setup ## Set up and run every test (ONLY=word: those with it in their name)
	scripts/cargo-pg build --locked
	cargo test --locked --workspace --exclude serialno-extension --no-fail-fast -- $(ONLY)

bench: setup ## Time each case beside its baseline (ONLY=words: those cases; SMOKE=1: a trial run)
	scripts/cargo-pg build --locked --release
	cargo run $(CARGO_TESTS) --release --bin bench -- $(if $(SMOKE),--smoke) $(ONLY)

lint: ## Check formatting, and run the linters
	@scripts/setup lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --exclude serialno-extension --all-targets -- -D warnings
	scripts/cargo-pg clippy --locked --all-targets -- -D warnings
	git grep --untracked -lzE '^#!.*\b(ba)?sh$$' -- ':!*.md' | xargs -0 shellcheck
	scripts/lint-lua

install: ## Install the extension into the PostgreSQL of PG_CONFIG (DESTDIR=dir: under dir)
	@scripts/setup build
	scripts/install-extension

setup: ## Install what the tests need
	@scripts/setup test
