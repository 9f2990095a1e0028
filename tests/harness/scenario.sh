# shellcheck shell=sh
# What a scenario can call. It runs as root in busybox's shell, with `set -e`, in a directory that
# holds its files. Busybox's applets come before PATH, so give a full path to get Debian's program.
set -eu
: "${PMUSTATD:?}" # the binary
PORT=${PORT:-10380}

# Sets $now to the guest's monotonic time in nanoseconds, without starting a process.
read_clock() {
    { read -r _ && read -r _ && read -r _ _ now _; } </proc/timer_list
}

# record NAME COMMAND...: runs COMMAND, and hands its output, status and times to the test.
record() {
    record_name=$1 record_status=0
    shift
    read_clock
    record_start=$now
    "$@" >/run/record.$$ 2>&1 || record_status=$?
    read_clock
    echo "@@begin $record_name $record_status $record_start $now"
    cat /run/record.$$
    printf '\n@@end\n'
}

# mark NAME: records only the time.
mark() {
    record "$1" true
}

get() { # PATH
    wget -q -O - "http://127.0.0.1:$PORT$1"
}

# scrape NAME: records /metrics. A name may be used again and again.
scrape() {
    record "$1" get /metrics
}

# scrape_often NAME COUNT SECONDS: scrapes COUNT times, each after a wait.
scrape_often() {
    for _ in $(seq "$2"); do
        sleep "$3"
        scrape "$1"
    done
}

# wait_until COMMAND...: tries for at least a minute of guest time.
wait_until() {
    for _ in $(seq 300); do
        if "$@" >/dev/null 2>&1; then return; fi
        sleep 0.2
    done
    echo "gave up waiting for: $*"
    return 1
}

# start_daemon ARGUMENT...: starts the daemon, sets $daemon to its pid, and waits until it is ready.
# $DAEMON_PREFIX may hold a command that ends in exec, such as prlimit or setpriv.
start_daemon() {
    # shellcheck disable=SC2086 # a command of several words
    ${DAEMON_PREFIX:-} "$PMUSTATD" "$@" >>/run/daemon.log 2>&1 &
    daemon=$!
    wait_until is_ready_or_gone
    kill -0 "$daemon"
}

is_ready_or_gone() {
    get /-/ready || ! kill -0 "$daemon"
}

# Fails unless the daemon ends cleanly.
stop_daemon() {
    kill "$daemon"
    set -- "$daemon"
    daemon=
    wait "$1"
}

# The log of all the daemons that were started is recorded as `log`.
finish() {
    finish_status=$?
    if [ -n "$daemon" ]; then stop_daemon || finish_status=$?; fi
    record log cat /run/daemon.log
    echo "@@exit $finish_status"
}

daemon=
: >/run/daemon.log
trap finish EXIT
echo # the console may be in the middle of a line
