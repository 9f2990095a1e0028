# shellcheck shell=sh
# What a scenario on any node can call, beside the functions of scenario.sh.

# spawn NAME [SYSTEMD-RUN OPTION]... COMMAND...: starts a service. `journalctl -u NAME` has its log.
spawn() {
    systemd-run --quiet --unit "$@"
}

# start_service CONFIG: starts the shipped unit on this YAML text, and waits until it is ready.
start_service() {
    mkdir -p /etc/pmustatd
    printf '%s\n' "$1" >/etc/pmustatd/pmustatd.yaml
    cp systemd/pmustatd.service /etc/systemd/system/
    systemctl daemon-reload
    systemctl start pmustatd
    wait_until get /-/ready
}

finish_on_node() { # STATUS
    node_status=$1
    set +e
    journalctl --no-pager --output cat --unit pmustatd >>/run/daemon.log
    [ "$node_status" = 0 ] || journalctl --no-pager --output cat --lines 25 | cut -c-400
    (exit "$node_status")
    finish
}

trap 'finish_on_node $?' EXIT
