#!/bin/bash
# Gets profdb in each of the three ways that a user can, in a folder outside the checkout, and has
# it import a trace and report on it. Run `make package` first.
# Usage: routes.sh BUILD_DIR
set -euo pipefail
build=$(realpath "$1")
source_dir=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$source_dir/tests/install/consumer" .
cp "$source_dir/examples/shop.json.gz" .

# Runs the command that follows the line, and looks for that line in what it prints.
expect() {
    local line=$1 output
    shift
    output=$("$@")
    if ! grep -qx -- "$line" <<<"$output"; then
        printf '%s\ndid not print "%s", but:\n%s\n' "$*" "$line" "$output" >&2
        return 1
    fi
}

# Builds the consumer with these CMake arguments, and runs its programs.
try_consumer() {
    rm -rf built ./*.pdb
    cmake -S consumer -B built -G Ninja "$@" >/dev/null
    cmake --build built
    expect 'take_order|42' built/reader shared.pdb shop.json.gz
    expect 'take_order|42' built/static_reader static.pdb shop.json.gz
    PROFDB_TRACE=steps.trace built/traced
    expect 'step|3' built/reader steps.pdb steps.trace
}

try_tree() {
    local prefix=$1 libdir
    libdir=$(dirname "$(find "$prefix" -name profdb.so)")
    try_consumer -DCMAKE_PREFIX_PATH="$prefix"

    "$prefix/bin/profdb" import shop.pdb shop.json.gz
    expect '0,take_order,.*,42,.*' "$prefix/bin/profdb" tree shop.pdb take_order --format csv
    expect 'take_order|42' sqlite3 shop.pdb ".load $libdir/profdb" \
        'SELECT name, calls FROM profdb_top'
    expect '\.TH PROFDB 1.*' cat "$prefix/share/man/man1/profdb.1"
    # shellcheck disable=SC2016 # for the inner shell
    expect 'complete .* profdb' bash -c '. "$1" && complete -p profdb' - \
        "$prefix/share/bash-completion/completions/profdb"

    local -x PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir
    # shellcheck disable=SC2046 # one word a flag
    {
        cc consumer/reader.c -o reader $(pkg-config --cflags --libs profdb)
        cc consumer/reader.c -o static_reader $(pkg-config --cflags profdb) "$libdir/libprofdb.a" \
            $(pkg-config --static --libs profdb)
        cc consumer/traced.c -o traced -DPROFDB_TRACE $(pkg-config --cflags --libs profdb-trace)
    }
    "$prefix/bin/profdb" record recorded.pdb -- ./traced
    expect 'step|3' sqlite3 recorded.pdb 'SELECT function, calls FROM totals'
    expect 'take_order|42' ./reader shop.pdb shop.json.gz
    expect 'take_order|42' ./static_reader shop.pdb shop.json.gz
}

echo "== The installed tree, moved after installing"
cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv first installed
try_tree "$scratch/installed"

echo "== The unpacked .deb"
package=$(echo "$build"/profdb_*.deb)
expect '.*libsqlite3-0.*' dpkg-deb --field "$package" Depends
dpkg-deb --extract "$package" unpacked
try_tree "$scratch/unpacked/usr"

echo "== FetchContent, from a repository of the files as they are now"
git init --quiet --initial-branch main repository
git -C repository --work-tree "$source_dir" add --all
git -C repository -c user.name=test -c user.email=test commit --quiet --no-gpg-sign -m snapshot
try_consumer -DPROFDB_URL="file://$scratch/repository"
