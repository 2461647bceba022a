# A thin front for CMake. Each target first installs the Debian packages that it lacks.
#
#     make                build the command, the libraries and the SQLite extension
#     make demo           import a small trace and ask it some questions
#     make test           run the tests, or only some: TESTS="test_chrome test_csv"
#     make test-thorough  the same with the slow cases, and every fault where test tries a sample
#     make test-browser   try the HTML report and the exports; lint runs the linters
#     make test-python    build the Python package in an environment from conda-forge, and test it
#     make fuzz           fuzz every parser for five minutes, or otherwise: FUZZ="60 chrome query"
#     make install        install under PREFIX; package builds a .deb instead
#     make bench          record a large history and measure profdb on it, or in part: BENCH=duckdb

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
FUZZ ?= 300
# If set, a test that is skipped for want of a package fails the run.
STRICT ?=
export CMAKE_GENERATOR ?= Ninja

NEED = @scripts/install-packages
BUILD_PACKAGES = gcc cmake ninja-build libsqlite3-dev zlib1g-dev libiberty-dev libdw-dev \
	libmicrohttpd-dev libzstd-dev libarchive-dev
TEST_PACKAGES = g++ libcmocka-dev sqlite3 python3
LINT_PACKAGES = git clang-format clang-tidy clang-tools shellcheck flake8 mypy python3-dev
BROWSER_PACKAGES = chromium firefox-esr sqlite3 valgrind graphviz golang-go

CONFIGURE = @scripts/quiet-cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
COMPILE = @scripts/quiet-cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all demo test test-thorough test-browser test-python fuzz lint install package bench clean
.NOTPARALLEL:

all:
	$(NEED) $(BUILD_PACKAGES)
	$(CONFIGURE)
	$(COMPILE) --target profdb_products

demo:
	$(NEED) $(BUILD_PACKAGES)
	$(CONFIGURE)
	$(COMPILE) --target profdb_cli
	@scripts/demo $(BUILD)

test-thorough: export PROFDB_TEST_THOROUGH = 1
test test-thorough:
	$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(CONFIGURE) -DPROFDB_TESTS=ON
	$(COMPILE) $(if $(TESTS),--target $(TESTS))
	@(cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error \
		$(if $(TESTS),-R "^($$(echo $(TESTS) | tr ' ' '|'))$$")); status=$$?; \
		scripts/report-skips $(BUILD) $(if $(STRICT),--strict) && exit $$status

test-browser: all node_modules
	$(NEED) $(BROWSER_PACKAGES)
	PROFDB=$(abspath $(BUILD))/profdb npm test

test-python:
	$(NEED) $(BUILD_PACKAGES) git
	@scripts/install-python $(BUILD)
	@scripts/test-python $(BUILD)

fuzz:
	$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES) clang libclang-rt-dev
	@tests/fuzz/run $(FUZZ)

lint: node_modules
	$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)
	$(CONFIGURE) -DPROFDB_TESTS=ON -DPROFDB_PYTHON=ON
	@scripts/lint $(BUILD) $(JOBS)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)
	@if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then ldconfig; fi

package: all
	$(NEED) dpkg-dev file
	@cd $(BUILD) && cpack

bench: all
	$(NEED) uftrace valgrind python3 time sqlite3
	python3 bench/run.py $(BUILD) $(BENCH)

clean:
	cmake --build $(BUILD) --target clean

# Debian's npm package conflicts with a Node.js from elsewhere, which brings its own.
node_modules: package-lock.json
	@command -v npm >/dev/null || scripts/install-packages nodejs npm
	npm ci
	@touch $@
