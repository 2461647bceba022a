#!/bin/bash
# The headers, the version script and the shared library agree on the public functions, and no
# library defines a global symbol outside our prefix.
# Usage: exports.sh SOURCE_DIR SHARED_LIBRARY STATIC_LIBRARY
set -euo pipefail
export LC_ALL=C
source_dir=$1 shared=$2 static=$3

declared() {
    find "$source_dir/include/profdb" -name '*.h' ! -name 'trace*.h' -exec grep -hv '^#' {} + |
        tr '\n' ' ' | grep -oP 'PROFDB_API[^;]*?\K\bprofdb_\w+(?=\()' | sort
}

listed() {
    grep -oP '^ +\Kprofdb_\w+(?=;)' "$source_dir/src/profdb.map" | sort
}

exported() {
    nm --dynamic --defined-only "$shared" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort
}

test -n "$(declared)"
diff -u --label headers --label src/profdb.map <(declared) <(listed)
diff -u --label headers --label "$shared" <(declared) <(exported)
readelf --dynamic "$shared" | grep 'SONAME.*\[libprofdb\.so\.[0-9]*\]'

# Names with two leading underscores are the compiler's, such as those of its sanitizers.
nm --extern-only --defined-only "$static" |
    awk 'NF == 3 && $3 !~ /^(profdb_|__)/ { print "not in our prefix: " $3; bad = 1 }
         END { exit bad }'
