# Completion for tilescope in bash. The build fills it in from the program's tables of options.

# Offers what the name of a value asks for, given the word so far.
_tilescope_offer() {
    case $1 in
    FILE) compopt -o default ;;
    FOLDER) compopt -o dirnames ;;
    PROGRAM)
        compopt -o filenames -o default
        [[ $2 == */* || -z $2 ]] || mapfile -t COMPREPLY < <(compgen -c -- "$2")
        ;;
    *'|'*) mapfile -t COMPREPLY < <(compgen -W "${1//|/ }" -- "$2") ;;
    esac
}

_tilescope() {
    local typed=$2 operand repeats runs_program
    local -A options # The name of each one's value.
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W '@NAMES@ --help --version' -- "$typed")
        return
    fi
    case ${COMP_WORDS[1]} in
@BASH_CASES@
    *) return ;;
    esac

    # COMP_WORDS is also split at = and :. The dot makes an empty last word count.
    local word words value="" operands=0 has_options=1
    read -a words <<<"${COMP_LINE:0:COMP_POINT}."
    for word in "${words[@]:2:${#words[@]}-3}"; do
        if [[ $value ]]; then
            value=
        elif ((has_options)) && [[ $word == -- ]]; then
            has_options=0
        elif ((has_options)) && [[ $word == -* ]]; then
            value=${options[$word]-}
        else
            ((++operands, has_options &= !runs_program))
        fi
    done

    word=${words[-1]}
    if [[ $value ]]; then
        _tilescope_offer "$value" "$typed"
    elif ((has_options)) && [[ $word == -*=* ]]; then
        _tilescope_offer "${options[${word%%=*}]-}" "$typed"
    elif ((has_options)) && [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${!options[*]}" -- "$typed")
    elif ((operands && runs_program)); then
        _tilescope_offer FILE "$typed"
    elif ((!operands || repeats)); then
        _tilescope_offer "$operand" "$typed"
    fi
}

complete -F _tilescope tilescope
