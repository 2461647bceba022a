# Bash completion for profdb: commands, options, and the names in the database on the line.
# shellcheck shell=bash

# The command works out the offers and quotes them, so nothing is expanded or evaluated here.
_profdb() {
    local offers program=${1/#\~\//$HOME/}
    COMPREPLY=()
    if ! offers=$("$program" complete -- "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null); then
        compopt -o default
    elif [[ -n $offers ]]; then
        mapfile -t COMPREPLY <<<"$offers"
    fi
}

complete -F _profdb profdb
