# shellcheck shell=bash
# What tests/run, tests/bench/run and .ci/run share: timed stages, some of them in the background.

failed_stages=()
declare -A background_pids=()
mkdir -p build/logs

# timed NAME COMMAND...: says how COMMAND ended and how long it took, and returns its status.
timed() {
    local name=$1 start=$SECONDS status=0 verdict=passed
    shift
    echo "==> $name"
    "$@" || status=$?
    [ "$status" = 0 ] || verdict=FAILED
    echo "<== $name: $verdict in $((SECONDS - start)) s"
    return "$status"
}

# stage NAME COMMAND...: as timed, but a failure does not keep later stages from running.
stage() {
    timed "$@" || failed_stages+=("$1")
}

# start_background NAME COMMAND...: runs COMMAND in a process group of its own, so that all of it can
# be stopped. Its output waits in build/logs/NAME for finish_background.
start_background() {
    local name=$1
    set -m
    (set +m; timed "$@") </dev/null >"build/logs/$name" 2>&1 &
    set +m
    background_pids[$name]=$!
}

finish_background() { # NAME
    local status=0
    wait "${background_pids[$1]}" || status=$?
    unset "background_pids[$1]"
    cat "build/logs/$1"
    return "$status"
}

stop_background() {
    local pid
    for pid in "${background_pids[@]}"; do
        kill -- "-$pid" 2>/dev/null || true
    done
}
trap stop_background EXIT

# Fails if any stage did.
report_stages() {
    [ ${#failed_stages[@]} = 0 ] && return
    printf 'FAILED: %s\n' "${failed_stages[@]}"
    return 1
}

# build DIRECTORY CMAKE_OPTION...: the daemon and its Check suites.
build() {
    cmake -S . -B "$1" -G Ninja -DPMUSTATD_TESTS=ON --log-level=WARNING "${@:2}" &&
        ninja -C "$1" -j "$(nproc)" --quiet
}

check_suites() { # DIRECTORY
    ctest --test-dir "$1" -j "$(nproc)" --output-on-failure --no-tests=error
}

# Counting on every CPU of this host takes privilege. Guests bring their own root.
as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}
