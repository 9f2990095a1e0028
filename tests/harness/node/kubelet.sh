# shellcheck shell=sh
# Starts containerd and a kubelet with no API server, whose cgroup driver is $DRIVER. It has the images in images/.

# start_pods FILE...: the kubelet adds "-pmulab" to each name.
start_pods() {
    cp "$@" /etc/kubernetes/manifests/
}

container_of() { # POD
    set -- /var/log/containers/"$1"-pmulab_*.log
    [ -L "$1" ] && basename "${1##*-}" .log
}

pid_of() { # POD
    cat "/run/containerd/io.containerd.runtime.v2.task/k8s.io/$(container_of "$1")/init.pid"
}

# ask POD PATH: a request from the node to the pod's own address.
ask() {
    address=$(nsenter -t "$(pid_of "$1")" -n ip -4 -o address show eth0 | sed 's/.*inet \([0-9.]*\).*/\1/')
    [ -n "$address" ] && wget -q -O - "http://$address:$PORT$2"
}

# inside POD COMMAND...: as `kubectl exec`.
inside() {
    inside_container=$(container_of "$1")
    shift
    ctr --namespace k8s.io tasks exec --exec-id inside "$inside_container" "$@"
}

ask_kubelet() { # PATH
    wget -q -O - "http://127.0.0.1:10255$1"
}

finish_with_pods() { # STATUS
    cat /var/log/pods/*/pmustatd/*.log >/run/daemon.log || true
    finish_on_node "$1"
}

trap 'finish_with_pods $?' EXIT

# Overlayfs cannot stack on the guest's root, and the kubelet needs a file system that it knows.
for directory in /var/lib/containerd /var/lib/kubelet; do
    mkdir -p $directory
    mount -t tmpfs -o mode=755 tmpfs $directory
done
mount --make-rshared /
mkdir -p /etc/containerd /etc/cni/net.d /etc/kubernetes/manifests

cat >/etc/cni/net.d/lab.conflist <<END
{"cniVersion": "1.0.0", "name": "lab",
 "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "203.0.113.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/load:1"
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = $([ "$DRIVER" = systemd ] && echo true || echo false) }
END
spawn containerd -p Type=notify -p Delegate=yes -p KillMode=process containerd
for image in images/*; do
    ctr --namespace k8s.io images import "$image"
done

cat >/etc/kubernetes/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: $DRIVER
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
staticPodPath: /etc/kubernetes/manifests
enableServer: false
address: 127.0.0.1
readOnlyPort: 10255
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
resolvConf: ""
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
END
spawn kubelet "$KUBELET" --config /etc/kubernetes/kubelet.yaml --node-ip 198.51.100.1
wait_until ask_kubelet /healthz
