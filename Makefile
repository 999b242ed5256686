# `make` builds the four programs into build/bin. `make help` lists the other targets.

CC := gcc
AR := gcc-ar
BUILD ?= build
OPTIMIZE ?= -O2 -g -flto=auto -ffat-lto-objects
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
JOBS := -j$(shell nproc)

ifneq ($(shell test "$$($(CC) -dumpversion | cut -d. -f1)" -ge 16 && echo ok),ok)
$(error Chunkline needs GCC 16 or later; name it with `make CC=gcc-16 AR=gcc-ar-16`)
endif

PLUGIN_HEADER := shared/plugin/chunkline_plugin.h
LIBRARIES := glib-2.0 libzmq libczmq msgpack libmongoc-1.0 libfyaml libsodium libpcre2-8 lua5.4 zlib libxxhash libmicrohttpd
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wduplicated-cond -Wlogical-op -Werror
# Expanded late, so that `make setup` can run before the libraries exist.
LANGUAGE = -std=c23 -D_GNU_SOURCE -I. -I$(dir $(PLUGIN_HEADER)) $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(LIBRARIES)))
HARDENING := -fstack-protector-strong -fPIE
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(OPTIMIZE) $(CFLAGS)
LINK = $(CC) $(OPTIMIZE) -pie -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS) -o $@ $^ \
	$(shell pkg-config --libs $(LIBRARIES)) -lbidgcc000 -lm -pthread

sources_in = $(sort $(shell find $(1) -name '*.c'))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
programs_in = $(patsubst %.c,$(BUILD)/%,$(call sources_in,$(1)))

PRODUCT := $(call sources_in,shared broker worker_node reader_node)
EXAMPLES := $(call sources_in,docs/examples)
TESTS := $(call sources_in,tests)
PROGRAMS := $(addprefix $(BUILD)/bin/,chunkline chunkline-reader chunkline-worker chunkline-broker)
PLUGINS := $(patsubst docs/examples/%.c,$(BUILD)/plugins/%.so,$(EXAMPLES))
TEST_PLUGINS := $(addsuffix .so,$(call programs_in,tests/plugins))
INCLUDE := $(BUILD)/include/$(notdir $(PLUGIN_HEADER))
# The linker takes from the archive only what a program uses.
ARCHIVE := $(BUILD)/libchunkline.a
SUPPORT := $(BUILD)/libsupport.a

# Every test runs under the sanitizers. These also run on the optimized build; PLAIN_TESTS=% picks all.
PLAIN_TESTS := $(addprefix tests/e2e/,commands_test export_test file_input_test football_test lua_test payments_test phase_workers_test plugin_test \
	write_modes_test %_oracle_test) tests/simulation/simulation_test
# The others of tests/deployments run only in `make deployments`.
DEPLOYMENT_TESTS := $(addprefix tests/deployments/,shard_keys_test access_test tls_test wrong_cluster_test)
# The quick ones come last, so that the lanes end together.
TEST_PROGRAMS := $(DEPLOYMENT_TESTS) tests/simulation/simulation_test $(basename $(call sources_in,tests/e2e) $(call sources_in,tests/unit))
PLAIN_PROGRAMS := $(addprefix $(BUILD)/,$(filter $(PLAIN_TESTS),$(TEST_PROGRAMS)))

# Parsing the libraries' headers is half the work of a compilation, so the builds that only check precompile
# them. The optimized build does not, and so shows that each file includes what it needs.
COMMON_HEADER := tests/support/precompiled.h
GCC_HEADER := $(if $(PRECOMPILE),$(BUILD)/precompiled.h.gch)
CLANG_HEADER := $(BUILD)/lint/precompiled.pch

.PHONY: all help setup test test-programs plain-programs sanitized-programs tools demo bench lint tidy analyze format clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(INCLUDE) $(PLUGINS)

help:
	@echo 'make          build the four programs into build/bin, and the example plugin'
	@echo 'make setup    install the missing Debian packages'
	@echo 'make install  install under PREFIX, /usr/local by default; make uninstall removes it'
	@echo 'make deb      build a Debian package into build; see docs/install.md'
	@echo 'make demo     run a job on a generated ledger, on a private mongod'
	@echo 'make test     run every test under ASan and UBSan, and PLAIN_TESTS on the optimized build'
	@echo '              too, TEST_LANES programs at once'
	@echo 'make bench    compare with the peers; tests/bench/choices.h lists its variables'
	@echo 'make chaos    put jobs through 1,000 faults; docs/testing/chaos.md lists its variables'
	@echo 'make fuzz     fuzz each decoder and parser for FUZZ_SECONDS, 30 by default'
	@echo 'make deployments'
	@echo '              test on shards, secondaries, TLS and roles; see docs/testing/deployments.md'
	@echo 'make simulate run jobs on a simulated cluster; docs/testing/simulation.md lists its variables'
	@echo 'make tsan     run the tests of every thread under ThreadSanitizer'
	@echo 'make soak     put one broker and worker through SOAK_JOBS jobs, 1,000 by default'
	@echo 'make fixture  store what this release leaves in a repository; see docs/testing/stored-data.md'
	@echo 'make lint     check format, clang-tidy, -fanalyzer, shellcheck and checkstyle'
	@echo 'make format   format all C'

$(BUILD)/obj/%.o: %.c $(GCC_HEADER)
	@mkdir -p $(@D)
	$(COMPILE) $(GCC_HEADER:%.gch=-include %) -MMD -MP -c -o $@ $<

$(BUILD)/precompiled.h.gch: $(COMMON_HEADER)
	install -D -m 644 $< $(basename $@)
	$(COMPILE) -o $@ $(basename $@)

$(ARCHIVE): $(call objects_of,$(filter-out %/main.c,$(PRODUCT)))
$(SUPPORT): $(call objects_of,$(call sources_in,tests/support))
$(ARCHIVE) $(SUPPORT):
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/chunkline: $(BUILD)/obj/reader_node/command/main.o $(ARCHIVE)
$(BUILD)/bin/chunkline-reader: $(BUILD)/obj/reader_node/main.o $(ARCHIVE)
$(BUILD)/bin/chunkline-worker: $(BUILD)/obj/worker_node/main.o $(ARCHIVE)
$(BUILD)/bin/chunkline-broker: $(BUILD)/obj/broker/main.o $(ARCHIVE)
$(PROGRAMS):
	@mkdir -p $(@D)
	$(LINK)

$(INCLUDE): $(PLUGIN_HEADER)
	install -D -m 644 $< $@

$(PLUGINS): $(BUILD)/plugins/%.so: docs/examples/%.c $(INCLUDE)
$(TEST_PLUGINS): $(BUILD)/%.so: %.c $(INCLUDE)
$(PLUGINS) $(TEST_PLUGINS):
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(OPTIMIZE) $(CFLAGS) -shared -fPIC -Wl,--as-needed $(LDFLAGS) -o $@ $(filter %.c,$^) \
		$(shell pkg-config --libs libbson-1.0)

# Optimizing each of the many test programs as a whole would take minutes.
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(SUPPORT) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fno-lto -lcmocka

$(BUILD)/tests/bench/bench: $(call objects_of,$(call sources_in,tests/bench)) $(SUPPORT) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fno-lto -lcmocka

$(BUILD)/tests/chaos/chaos: $(call objects_of,$(call sources_in,tests/chaos)) $(SUPPORT) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fno-lto -lcmocka

# The server's own TMPDIR is removed at the end, and would take the logs of failed rounds with it.
.PHONY: chaos
test-programs: $(BUILD)/tests/chaos/chaos
chaos: setup
	$(MAKE) $(JOBS) all $(TEST_PLUGINS) $(BUILD)/tests/chaos/chaos
	tests/scripts/with-mongod.sh env TMPDIR="$${TMPDIR:-/tmp}" $(BUILD)/tests/chaos/chaos

.PHONY: deployments
deployments: setup
	$(MAKE) $(JOBS) tools $(call programs_in,tests/deployments)
	@TEST_LANES=$${TEST_LANES:-2} tests/scripts/run-tests.sh $(call programs_in,tests/deployments)

.PHONY: tsan soak fixture
# Between them, these start every thread of every node.
THREAD_TESTS := $(addprefix tests/e2e/,metrics_test throttle_test export_test partition_dates_test flow_test \
	partition_faults_test workers_test groups_test file_input_test lookup_test listeners_test children_test \
	vigil_test) tests/unit/crew_test
TSAN_BUILD := BUILD=$(BUILD)/tsan OPTIMIZE='-O1 -g1 -fsanitize=thread' PRECOMPILE=yes \
	TSAN_HINTS=tests/tsan/hidden_counts.c LDFLAGS=-Wl,--wrap=g_bytes_unref,--undefined=__wrap_g_bytes_unref
$(ARCHIVE): $(call objects_of,$(TSAN_HINTS))
tsan: setup
	$(MAKE) -s $(JOBS) $(TSAN_BUILD) \
		$(addprefix $(BUILD)/tsan/,$(PROGRAMS:$(BUILD)/%=%) tests/tools/faulty_worker $(THREAD_TESTS))
	@tests/scripts/run-tests.sh $(addprefix $(BUILD)/tsan/,$(THREAD_TESTS))

soak: setup
	$(MAKE) -s $(JOBS) all $(BUILD)/tests/soak/soak
	tests/scripts/with-mongod.sh $(BUILD)/tests/soak/soak

fixture: setup
	$(MAKE) -s $(JOBS) all $(BUILD)/tests/stored/make_fixture
	tests/scripts/with-mongod.sh $(BUILD)/tests/stored/make_fixture $(BUILD)/bin

# The simulation replaces the functions that its files name in REPLACE lines.
SIMULATION := $(filter-out %/simulate.c %_test.c,$(call sources_in,tests/simulation))
SIMULATE := $(BUILD)/tests/simulation/simulate
REPLACED = $(shell sed -n 's/^REPLACE(\(.*\));$$/-Wl,--wrap=\1/p' $(SIMULATION))
$(SIMULATE) $(BUILD)/tests/simulation/simulation_test: $(BUILD)/%: $(BUILD)/obj/%.o \
		$(call objects_of,$(SIMULATION)) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fno-lto -lcmocka $(REPLACED)

.PHONY: simulate simulate-broker simulate-mutants
simulate: $(SIMULATE)
	$< $(or $(SEED),$(or $(FIRST),1) $(or $(SEEDS),100000))
simulate-broker: $(SIMULATE)
	$< broker
simulate-mutants: $(call objects_of,tests/simulation/simulate.c $(SIMULATION)) $(ARCHIVE)
	@COMPILE='$(COMPILE)' LINK='$(subst -o $@,MUTANT,$(LINK)) -fno-lto $(REPLACED)' \
		tests/scripts/simulate-mutants.sh $(BUILD)/mutants

tools: all $(call programs_in,tests/tools) $(BUILD)/tests/bench/bench
test-programs: tools $(TEST_PLUGINS) $(addprefix $(BUILD)/,$(TEST_PROGRAMS))
plain-programs: tools $(TEST_PLUGINS) $(PLAIN_PROGRAMS)
sanitized-programs:
	$(MAKE) test-programs BUILD=$(BUILD)/sanitized OPTIMIZE='$(SANITIZE)' PRECOMPILE=yes

setup:
	@tests/scripts/install-packages.sh

test: setup
	$(MAKE) -s $(JOBS) plain-programs sanitized-programs
	@tests/scripts/run-tests.sh $(PLAIN_PROGRAMS) $(addprefix $(BUILD)/sanitized/,$(TEST_PROGRAMS))

demo bench: setup
	$(MAKE) $(JOBS) tools
	tests/scripts/with-mongod.sh tests/scripts/$@.sh $(BUILD)

.PHONY: fuzz
# libFuzzer is clang's, so the code is compiled once more. With muldefs, the targets' stand-ins come first.
FUZZED := $(call sources_in,tests/fuzz) tests/support/testing.c $(filter-out %/main.c,$(PRODUCT))
FUZZ_OPTIONS := -O1 -gline-tables-only -fsanitize=address,undefined,fuzzer -fno-sanitize-recover=all

$(BUILD)/fuzz/precompiled.pch: $(COMMON_HEADER)
	@mkdir -p $(@D)
	clang-22 $(LANGUAGE) $(FUZZ_OPTIONS) -o $@ $<

$(BUILD)/fuzz/obj/%.o: %.c $(BUILD)/fuzz/precompiled.pch
	@mkdir -p $(@D)
	clang-22 $(LANGUAGE) $(FUZZ_OPTIONS) -include-pch $(BUILD)/fuzz/precompiled.pch -MMD -MP -c -o $@ $<

$(BUILD)/fuzz/fuzzer: CC := clang-22
$(BUILD)/fuzz/fuzzer: OPTIMIZE := $(FUZZ_OPTIONS)
$(BUILD)/fuzz/fuzzer: $(FUZZED:%.c=$(BUILD)/fuzz/obj/%.o)
	$(LINK) -lcmocka -z muldefs

$(BUILD)/tests/unit/fuzz_seeds_test: $(call objects_of,tests/unit/fuzz_seeds_test.c $(wildcard tests/fuzz/*.c)) $(SUPPORT) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fno-lto -lcmocka -z muldefs

fuzz:
	@tests/scripts/install-packages.sh --fuzzer
	$(MAKE) -s $(JOBS) $(BUILD)/fuzz/fuzzer
	@tests/scripts/fuzz.sh $(BUILD)/fuzz

-include $(FUZZED:%.c=$(BUILD)/fuzz/obj/%.d)

C_FILES := $(shell find shared broker worker_node reader_node tests docs/examples -name '*.[ch]')

# GLib tells the analyzer more when it sees the macro that clang-tidy defines.
$(CLANG_HEADER): $(COMMON_HEADER)
	@mkdir -p $(@D)
	clang-22 $(LANGUAGE) -Xclang -setup-static-analyzer -o $@ $<

$(BUILD)/lint/%.tidy: %.c $(filter %.h,$(C_FILES)) .clang-tidy $(CLANG_HEADER)
	@mkdir -p $(@D)
	clang-tidy-22 --quiet $< -- $(LANGUAGE) -include-pch $(CLANG_HEADER)
	@touch $@

tidy: $(patsubst %.c,$(BUILD)/lint/%.tidy,$(PRODUCT) $(EXAMPLES) $(TESTS))

analyze:
	$(MAKE) all BUILD=$(BUILD)/analyzed OPTIMIZE='-O1 -fanalyzer' PRECOMPILE=yes

lint:
	@tests/scripts/install-packages.sh --linters
	clang-format-22 --dry-run --Werror $(C_FILES)
	shellcheck --external-sources .ci/run tests/scripts/*.sh tests/bench/*.sh tests/bench/spring/*.sh
	checkstyle -c tests/bench/spring/checkstyle.xml tests/bench/spring/src
	$(MAKE) -s $(JOBS) --keep-going tidy analyze

format:
	clang-format-22 -i $(C_FILES)

clean:
	rm -rf $(BUILD)

include docs/deploy/install.mk

-include $(patsubst %.o,%.d,$(call objects_of,$(PRODUCT) $(TESTS)))
