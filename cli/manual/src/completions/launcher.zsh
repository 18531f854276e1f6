_bromo() {
    local -a tools=(@TOOLS@) launcher=(@OPTIONS@)
    if ((CURRENT > 2 && $tools[(Ie)$words[2]])); then
        _bromo_tools "$@"
        ((compstate[nmatches])) || _files
    elif [[ $PREFIX == -* ]]; then
        compadd -- ${launcher:#*[=:]}
        compadd -S '' -- ${(M)launcher:#*[=:]}
    else
        ((CURRENT == 2)) && _bromo_commands
        _files
    fi
}
