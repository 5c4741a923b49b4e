# shellcheck shell=bash
# Completion of `stowage` for bash. Commands, flags and choices are read from its --help.

_stowage_choices() {
    local program=${COMP_WORDS[0]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=() word help

    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == -* || ${#words[@]} == 2 ]] && break
        words+=("$word")
    done
    help=$("$program" "${words[@]}" --help 2>/dev/null) || return
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}

    if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
        sed -nE 's/^(  -., |      )(--[a-z-]+).*/\2/p' <<<"$help"
    elif [[ $previous =~ ^-[a-z-]+$ ]]; then
        sed -nE "s/^ +($previous, --[a-z-]+|(-., )?$previous) ([A-Za-z-]+\|[A-Za-z|-]+).*/\3/p" <<<"$help"
    elif ((COMP_CWORD == 1)); then
        sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$help"
    elif ((COMP_CWORD == 2)); then
        sed -nE 's/^Usage: stowage [a-z]+ ([a-z|]+).*/\1/p' <<<"$help"
    fi
}

_stowage() {
    local choice

    COMPREPLY=()
    for choice in $(_stowage_choices | tr '|' ' '); do
        [[ $choice == "${COMP_WORDS[COMP_CWORD]#=}"* ]] && COMPREPLY+=("$choice")
    done
    return 0
}

# With nothing to offer, the shell completes file names.
complete -o default -F _stowage stowage
