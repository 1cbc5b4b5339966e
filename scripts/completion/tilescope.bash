# Completion for tilescope in bash. The words come from the program's own --help.

_tilescope() {
    local program=${1/#\~/$HOME} typed=$2 words=
    if ((COMP_CWORD == 1)); then
        words=$("$program" --help 2>/dev/null | sed -nE 's/^  ([^ ]+).*/\1/p')
    elif [[ $typed == -* ]]; then
        words="--help $("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            grep '^  ' | tr ' ' '\n' | grep -xE -e '--?[A-Za-z][-A-Za-z_]*')"
    elif [[ ${COMP_WORDS[1]} != init ]]; then
        compopt -o default
    elif ((COMP_CWORD == 2)); then
        words=$("$program" init --help 2>/dev/null | sed -n '1s/.* //p' | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -F _tilescope tilescope
