"""Our image and our chart, Helm, and a real API server."""
import contextlib
import json
import os
import runpy
import secrets
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import yaml

from lab.lab.build import load_binary

from .lab import PMULAB
from .paths import BINARY, ROOT
from .process import free_port, run, wait_for
from .schedulers import kubernetes_programs

BUILD_IMAGE = ROOT / "contrib/kubernetes/build-image"
CHART = ROOT / "contrib/kubernetes/pmustatd"
IMAGE = "localhost/pmustatd:test"


def client(program, *arguments, config=os.devnull, **options):
    """Runs helm or kubectl, which know no cluster but that of `config`, and nothing of the user's."""
    with tempfile.TemporaryDirectory() as home:
        return run(kubernetes_programs() / program, *arguments, env={"HOME": home, "KUBECONFIG": str(config)},
                   **options)


def helm(*arguments, values=(), **options):
    return client("helm", *arguments, "--values", "-", input=json.dumps({"image": IMAGE, **dict(values)}), **options)


def render(**values):
    """The chart's objects, by kind."""
    text = helm("template", "pmustatd", CHART, "--namespace", "monitoring", values=values).stdout
    return {document["kind"]: document for document in yaml.safe_load_all(text)}


def pod(namespace, name, spec):
    """The UID has dashes, like one from an API server. The kubelet's own for a static pod would have none."""
    return {"apiVersion": "v1", "kind": "Pod", "spec": spec,
            "metadata": {"namespace": namespace, "name": name, "uid": str(uuid.uuid5(uuid.NAMESPACE_DNS, name))}}


def daemon_pod(name, **values):
    """The DaemonSet's pod and its config, for a kubelet that has no API server to ask for a ConfigMap or a Secret.

    It takes those two from the directories /run/NAME/config and /run/NAME/web-config.
    """
    objects = render(**values)
    spec = objects["DaemonSet"]["spec"]["template"]["spec"]
    for volume in spec["volumes"]:
        if volume.pop("configMap", None) or volume.pop("secret", None):
            volume["hostPath"] = {"path": f"/run/{name}/{volume['name']}", "type": "Directory"}
    return pod("monitoring", name, spec), objects["ConfigMap"]["data"]["pmustatd.yaml"]


def node_images():
    """The files of a scenario that give a kubelet our image, and localhost/load:1 with the lab's /load."""
    builder = runpy.run_path(str(BUILD_IMAGE))
    with tempfile.TemporaryDirectory() as name:
        ours = Path(name, "image")
        run(BUILD_IMAGE, "--binary", BINARY, "--name", IMAGE, "--output", ours)
        run(PMULAB, "setup", timeout=None)
        layer = builder["tar"]({}, {"load": load_binary().read_bytes(),
                                    "sleep": Path(shutil.which("busybox")).read_bytes()})
        return {"images/pmustatd": ours.read_bytes(),
                "images/load": builder["oci_archive"]("localhost/load:1", layer, {"Entrypoint": ["/sleep", "1d"]})}


@contextlib.contextmanager
def api_server():
    """Yields the kubeconfig file of a new, empty API server on loopback."""
    with tempfile.TemporaryDirectory(prefix="api-server-") as name, contextlib.ExitStack() as stack:
        state, token, port = Path(name), secrets.token_hex(), free_port()
        log = stack.enter_context(open(state / "log", "wb"))

        def start(program, *arguments):
            process = stack.enter_context(subprocess.Popen([kubernetes_programs() / program, *arguments], cwd=state,
                                                           stdin=subprocess.DEVNULL, stdout=log, stderr=log))
            stack.callback(process.kill)  # a clean end is slow, and the state is thrown away
            return process

        (state / "tokens").write_text(f"{token},admin,1,system:masters\n")
        run("openssl", "genrsa", "-out", state / "accounts.key", "2048")
        (state / "config").touch(0o600)
        (state / "config").write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "clusters": [{"name": "test", "cluster": {"server": f"https://127.0.0.1:{port}",
                                                      "certificate-authority": "apiserver.crt"}}]}))
        etcd = f"http://127.0.0.1:{free_port()}"
        servers = [
            start("etcd", "--data-dir=etcd", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}",
                  f"--listen-peer-urls=http://127.0.0.1:{free_port()}"),
            start("kube-apiserver", f"--etcd-servers={etcd}", "--bind-address=127.0.0.1", f"--secure-port={port}",
                  "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--cert-dir=.",
                  "--token-auth-file=tokens", "--authorization-mode=RBAC", "--service-account-issuer=https://localhost",
                  "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")]

        def is_ready():
            assert all(server.poll() is None for server in servers), (state / "log").read_text()[-3000:]
            return client("kubectl", "get", "--raw", "/readyz", config=state / "config", status=None).returncode == 0

        wait_for(is_ready, "the API server", timeout=300, interval=2)
        yield state / "config"
