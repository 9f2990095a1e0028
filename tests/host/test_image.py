"""contrib/kubernetes/build-image. long/test_kubelet.py gives its archive to containerd."""
import gzip
import hashlib
import io
import json
import os
import re
import tarfile

import pytest

from harness import BINARY, pmustatd, run
from harness.kubernetes import BUILD_IMAGE


def build(output, *arguments, **options):
    return run(BUILD_IMAGE, "--binary", BINARY, "--output", output, *arguments, **options)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The archive, its name and its unpacked root. Every digest on the way is checked."""
    directory = tmp_path_factory.mktemp("image")
    name = build(directory / "my image.tar").stdout.strip()
    with tarfile.open(directory / "my image.tar") as archive:
        def blob(descriptor):
            content = archive.extractfile("blobs/" + descriptor["digest"].replace(":", "/")).read()
            assert (f"sha256:{hashlib.sha256(content).hexdigest()}", len(content)) == (
                descriptor["digest"], descriptor["size"])
            return content

        [entry] = json.load(archive.extractfile("index.json"))["manifests"]
        assert entry["annotations"]["io.containerd.image.name"] == name
        manifest = json.loads(blob(entry))
        [layer] = [gzip.decompress(blob(descriptor)) for descriptor in manifest["layers"]]
        config = json.loads(blob(manifest["config"]))
    assert config["rootfs"]["diff_ids"] == [f"sha256:{hashlib.sha256(layer).hexdigest()}"]
    tarfile.open(fileobj=io.BytesIO(layer)).extractall(directory / "root")
    return directory / "my image.tar", name, directory / "root"


def test_it_is_small_and_named_after_the_version(image):
    archive, name, _ = image
    assert name == "localhost/pmustatd:" + pmustatd("--version").stdout.split()[1].replace("+", "-")
    assert archive.stat().st_size < 12e6


def test_the_daemon_needs_nothing_outside_it(image):
    if os.geteuid() != 0:
        pytest.skip("chroot takes root")
    inside = run("chroot", image[2], "/usr/bin/pmustatd", "check", "--cpu", "sapphirerapids")
    assert "Each CPU of sapphirerapids" in inside.stdout


def test_it_has_one_program_and_each_librarys_package_and_licence(image):
    root = image[2]
    assert [path.name for path in root.glob("**/*bin/*")] == ["pmustatd"]
    packages = {path.name for path in root.glob("var/lib/dpkg/status.d/*")}
    assert {"libc6", "libgnutls30", "libmicrohttpd12"} <= packages
    assert len(packages) > 20
    assert packages == {path.parent.name for path in root.glob("usr/share/doc/*/copyright")}


def test_another_build_gives_the_same_bytes(image, tmp_path):
    build(tmp_path / "again.tar", umask=0o077)
    assert (tmp_path / "again.tar").read_bytes() == image[0].read_bytes()


@pytest.mark.parametrize("name", ["pmustatd", "team/pmustatd:1", "localhost/PMU", "localhost/a:1+2", "localhost/a:"])
def test_a_name_that_no_runtime_takes_or_that_has_no_host_is_refused(tmp_path, name):
    assert "write it like" in build(tmp_path / "image", "--name", name, status=2).stderr


def test_a_missing_binary_is_named(tmp_path):
    assert re.fullmatch(r"build-image: .*No such file.*absent'\n",
                        build(tmp_path / "image", "--binary", tmp_path / "absent", status=1).stderr)
