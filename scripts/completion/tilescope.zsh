#compdef tilescope
# Completion for tilescope in zsh. The build fills it in from the program's tables of options.

local -a subcommands=(
@SUMMARIES@
    '--help:Print the commands.'
    '--version:Print the version.'
)
if ((CURRENT == 2)); then
    _describe command subcommands
    return
fi

shift words
((CURRENT--))
case $words[1] in
@ZSH_CASES@
esac
