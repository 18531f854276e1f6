
_bromo_launcher() {
    # Bash breaks words at a colon, and replaces only what follows it.
    local line=${COMP_LINE:0:COMP_POINT}
    local word=${line##* }
    if [[ $word != -* ]]; then
        if ((COMP_CWORD == 1)); then
            compopt -o filenames
            mapfile -t COMPREPLY < <(compgen -W '@TOOLS@' -f -- "$word")
        fi
    elif [[ ' @TOOLS@ ' == *" ${COMP_WORDS[1]} "* ]]; then
        [[ $word == *=* ]] || _bromo "$@"
    else
        mapfile -t COMPREPLY < <(compgen -W '@OPTIONS@' -- "$word")
        [[ $word == *:* ]] && COMPREPLY=("${COMPREPLY[@]#*:}")
        [[ ${COMPREPLY[0]} == *[=:] ]] && compopt -o nospace
    fi
}
complete -o default -F _bromo_launcher bromo
