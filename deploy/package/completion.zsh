#compdef stowage
# Completion of `stowage` for zsh. Commands and flags are read from its --help.

local -a choices

if (( CURRENT == 2 )); then
    choices=(${(f)"$($words[1] --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) +(.*)/\1:\2/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($words[1,2] --help 2>/dev/null | sed -nE 's/^(  -., |      )(--[a-z-]+).*/\2/p')"})
    compadd -a choices
else
    _files
fi
