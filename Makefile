# A front for CMake.
#
#   make          build/weir, build/libweir.a and build/libweir.so. If there is npm, it fetches the
#                 console's packages and builds that in; CONSOLE=off leaves it out
#   make demo     install what is missing, build, and run a query on examples/readings.csv
#   make test     install what is missing, and run the tests on three builds: release, ASan, TSan;
#                 FULL=1 runs the whole of what is otherwise sampled
#   make flink    build/weir-flink.jar; it installs Flink if FLINK_HOME names none
#   make test-flink  the same, and run all the tests on a Flink cluster; make test runs one
#   make fuzz     run each fuzzer for five minutes; it takes SECONDS=60 and TARGET=sql
#   make bench    run the benchmarks
#   make lint     check the format, the linters and the include order; FILES="..." checks only those
#   make format   format the C, C++ and TypeScript files; it takes FILES too
#   make install  build, and install under PREFIX=/usr/local; it takes DESTDIR, as make uninstall does
#   make deb      install what is missing, and build a Debian package in the build folder
#   make wheel    the same for a wheel of the Python package
#   make clean    remove the build folder
#
# BUILD names the build folder, and TYPE is Release, Debug, Asan or Tsan.

BUILD ?= build
TYPE ?= Release
JOBS ?= $(shell nproc)
SECONDS ?= 300
PREFIX ?= /usr/local
CONSOLE ?= on
FLINK_HOME ?= $(BUILD)/flink

# The system's Python is the one that sees the packages which are installed here.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

DEMO_QUERY = SELECT ISTREAM(avg(value)) FROM stdin [RANGE 1 HOUR]

# Each takes a build folder, and then a build type or targets.
configure = cmake -S . -B $(1) -G Ninja -DCMAKE_BUILD_TYPE=$(2) -DWEIR_CONSOLE=$(CONSOLE) \
	-DFLINK_HOME="$(abspath $(FLINK_HOME))" --log-level=WARNING >/dev/null \
	|| { scripts/packages.sh report build; exit 1; }
compile = cmake --build $(1) --parallel $(JOBS) --target $(2)

.PHONY: all configure demo test fuzz bench lint format install uninstall deb wheel clean
.PHONY: web-packages optional-web-packages build-release build-asan build-tsan run-tests
.PHONY: flink optional-flink test-flink
.NOTPARALLEL:

all: optional-web-packages configure
	@$(call compile,$(BUILD),all)

configure:
	@$(call configure,$(BUILD),$(TYPE))

packages-%:
	@scripts/packages.sh install build $*

web-packages:
	@scripts/web_packages.sh

optional-web-packages:
	@[ "$(CONSOLE)" = off ] || scripts/web_packages.sh optional

demo: packages-console all
	$(BUILD)/weir "$(DEMO_QUERY)" examples/readings.csv
	@echo "For the console, run '$(BUILD)/weir serve --demo' and open http://127.0.0.1:7480" >&2

test: packages-test build-release optional-flink build-asan build-tsan run-tests

flink: packages-flink configure
	@scripts/flink.sh "$(FLINK_HOME)"
	@$(call compile,$(BUILD),flink_jar)

optional-flink:
	@scripts/flink.sh "$(FLINK_HOME)" optional
	@[ ! -d "$(FLINK_HOME)" ] || $(call compile,$(BUILD),flink_jar)

test-flink: flink
	@$(call compile,$(BUILD),weir)
	@$(PYTHON) tests/run.py --build $(BUILD) --full release test_flink

build-release: web-packages configure
	@$(call compile,$(BUILD),test_programs)

build-asan:
	@$(call configure,$(BUILD)/asan,Asan)
	@$(call compile,$(BUILD)/asan,test_programs)

build-tsan:
	@$(call configure,$(BUILD)/tsan,Tsan)
	@$(call compile,$(BUILD)/tsan,thread_test_programs)

$(BUILD)/clients/node_modules: tests/clients/package-lock.json
	@mkdir -p $(@D)
	@cp tests/clients/package*.json $(@D)
	@npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund
	@touch $@

run-tests: $(BUILD)/clients/node_modules
	@$(PYTHON) tests/run.py --build $(BUILD) $(if $(FULL),--full)

fuzz: packages-test
	@$(call configure,$(BUILD)/asan,Asan)
	@$(call compile,$(BUILD)/asan,fuzz_programs)
	@$(PYTHON) tests/fuzz/run.py --build $(BUILD)/asan --seconds $(SECONDS) $(TARGET)

bench: packages-bench web-packages flink
	@$(call compile,$(BUILD),all bench_programs)
	$(PYTHON) bench/run.py --build $(BUILD)
	WEIR_BUILD=$(BUILD) npm --prefix web --silent run bench

lint: packages-lint web-packages configure
	@$(PYTHON) scripts/lint.py --build $(BUILD) --jobs $(JOBS) $(FILES)

format: packages-lint web-packages
	@$(PYTHON) scripts/lint.py --format $(FILES)

# The paths go by the environment, where no character needs quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

install: all
	@packaging/install.sh install $(BUILD)

uninstall:
	@packaging/install.sh uninstall

deb: packages-deb web-packages all
	@umask 022 && cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

wheel: packages-python configure
	@$(call compile,$(BUILD),python_package)
	@$(PYTHON) bindings/python/backend.py $(BUILD) $(BUILD)

clean:
	if [ -f $(BUILD)/CMakeCache.txt ] && [ ! -f $(BUILD)/CMakeLists.txt ]; then rm -r $(BUILD); fi
