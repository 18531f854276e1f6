complete -c bromo -n 'not __fish_seen_subcommand_from @TOOLS@; and string match -q -- "-*" (commandline -ct)' -a '@OPTIONS@'
