#!/usr/bin/env bash
# Runs the benchmark, whose variables tests/bench/choices.h lists. Start it through with-mongod.sh.
set -euo pipefail

build=$(realpath "${1:?usage: bench.sh BUILD}")
cd "$(dirname "$0")/../bench"
BENCH_BUILD=$build PATH=$build/bin:$build/tests/tools:$PATH exec "$build/tests/bench/bench"
