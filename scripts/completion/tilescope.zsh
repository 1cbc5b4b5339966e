#compdef tilescope
# Completion for tilescope in zsh. The words come from the program's own --help.

local program=${${(Q)words[1]}/#\~/$HOME}
local -a help choices
if ((CURRENT == 2)); then
    choices=(${(f)"$($program --help 2>/dev/null | sed -nE '/^  [^ ]/{N;s/^  ([^ ]+).*\n +/\1:/p}')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    help=(${(f)"$($program $words[2] --help 2>/dev/null)"})
    choices=(${=${(M)help:#  *}})
    compadd -- --help ${(M)choices:#-(-|)[A-Za-z][-A-Za-z_]#}
elif [[ $words[2] != init ]]; then
    _files
elif ((CURRENT == 3)); then
    help=(${(f)"$($program init --help 2>/dev/null)"})
    compadd -- ${(s:|:)${help[1]##* }}
fi
