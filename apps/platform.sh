# What the platforms' scripts share. Their servers are stopped when the script ends, however it ends.

servers=

# serve NAME COMMAND...: starts a server, whose output goes to NAME.log.
serve() {
    log=$1.log
    shift
    : >"$log"
    "$@" >>"$log" 2>&1 &
    server=$!
    servers="$server $servers"
}

# await PATTERN: waits until the last server has printed it, and so until its ports are its own.
await() {
    until grep -q "$1" "$log"; do
        kill -0 "$server" 2>/dev/null || { echo "the server has ended:" && tail -n 40 "$log" && exit 1; } >&2
        sleep 0.2
    done
}

# Stops the servers as an operator does, the last one first, and prints their exit codes.
stop() {
    for server in $servers; do
        kill "$server" || :
        wait "$server" && echo "exit code 0" || echo "exit code $?"
    done
    servers=
}

trap '[ -z "$servers" ] || kill -KILL $servers 2>/dev/null' EXIT
trap 'exit 1' INT TERM
