"""The Dockerfile, built and run by buildah, which needs root but no engine and no image registry."""

import json
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from harness import ROOT, Daemon
from tools import TOOLS, check_job_and_dashboard, conda, debian, in_own_network, need_packages, run

pytestmark = pytest.mark.slow

STORE = TOOLS / "images"
BUILDAH = ["buildah", "--storage-driver=overlay", f"--root={STORE}", f"--runroot={STORE}-run"]


def buildah(*arguments):
    return run(*BUILDAH, *arguments).strip()


def import_base(name, *files):
    """An image of a bare Debian and these files, in place of one from a registry."""
    container = buildah("from", "scratch")
    buildah("add", container, debian("debian.tar", "--variant=minbase"), "/")
    for file in files:
        buildah("copy", container, file, file)
    buildah("commit", "--rm", container, name)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Builds the Dockerfile with some options, and gives the image's name. Layers are kept between runs."""
    need_packages("buildah")
    context = tmp_path_factory.mktemp("context")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        (context / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, context / name)
    commands = (ROOT / "build/release/compile_commands.json").read_text()
    shutil.copy(re.search(r"-isystem (\S*httplib\S*)", commands)[1] + "/httplib.h", context)

    present = buildah("images", "--format", "{{.Name}}").split()
    if "localhost/base" not in present:
        import_base("base")
    if "localhost/micromamba" not in present:
        import_base("micromamba", shutil.which("micromamba"), "/etc/ssl/certs/ca-certificates.crt")

    def build_image(name, *options):
        options += ("--build-arg=BASE=localhost/base", "--build-arg=MICROMAMBA=localhost/micromamba")
        options += ("--build-arg=CMAKE_BUILD_PARALLEL_LEVEL",)
        buildah(
            "bud",
            "--isolation=chroot",
            "--pull-never",
            "--format=docker",
            "--layers",
            "--tag",
            name,
            *options,
            context,
        )
        return name

    yield build_image
    buildah("rm", "--all")


class Container:
    def __init__(self, image):
        self.config = json.loads(buildah("inspect", "--type", "image", image))["Docker"]["config"]
        self.name = buildah("from", "--pull-never", image)
        self.enter = [*BUILDAH, "run", "--isolation=chroot", self.name]

    def execute(self, *command):
        return subprocess.run([*self.enter, *command], capture_output=True, text=True)

    def is_healthy(self):
        return self.execute(*self.config["Healthcheck"]["Test"][1:]).returncode == 0

    def start(self, *flags):
        # buildah passes no signal on, so all that it starts goes into a namespace that ends with it.
        launcher = ["unshare", "--pid", "--mount-proc", "--kill-child", *self.enter]
        daemon = Daemon(
            *flags, cache_dir=None, binary=shlex.join(self.config["Entrypoint"]), launcher=launcher
        )
        daemon.stop = lambda: Daemon.stop(daemon, signal.SIGKILL)
        return daemon


def test_the_image_serves_with_no_gpu(build):
    container = Container(build("clserve"))

    def scenario():
        assert container.execute("id", "-u").stdout == "8642\n"
        assert not container.is_healthy()
        with container.start() as daemon:
            assert daemon.banner == "listening on http://0.0.0.0:8642\n" and container.is_healthy()
            daemon.get("/v1/devices").problem(401, "unauthorized")
            daemon.token = token = re.search(r"#token=(\w+)", daemon.log())[1]
            check_job_and_dashboard(daemon)
            daemon.put("kept", b"[1, 2]").ok(201)
            race = {
                "source": "kernel void k(global int* y) { *y = get_global_id(0); }",
                "args": {"y": {"out": 1}},
            }
            daemon.post({"op": "kernel", "sanitize": True, "global": 2, **race}).problem(422, "kernel_fault")
        assert list(container.config["Volumes"]) == ["/data"]
        assert container.execute("cat", "/data/state/clserve/token").stdout == f"{token}\n"
        assert container.execute("test", "-d", "/data/cache/clserve").returncode == 0
        with container.start("--device", "gpu") as daemon:
            assert f"#token={token}" in daemon.log() and not container.is_healthy()
            daemon.token = token
            assert daemon.array("kept").tolist() == [1, 2]
        assert container.execute("ls", "/data/arrays").stdout == "kept.npy\n"

    in_own_network(scenario)


@pytest.mark.parametrize(
    ("driver", "icd"), [("intel", "intel.icd"), ("mesa", "rusticl.icd"), ("none", "no .icd file")]
)
def test_an_image_for_a_gpu_explains_its_absence(build, driver, icd):
    container = Container(build(f"clserve-{driver}", f"--build-arg=DRIVER={driver}"))
    report = container.execute("clserve", "doctor").stdout
    assert icd in report and "does not load" not in report and "is missing" not in report


def test_the_remote_image_is_both_server_and_client(build):
    container = Container(build("clserve-remote", "--target=remote", "--build-arg=DRIVER=none"))
    server = compose("remote")["services"]["first"]
    script = f"""{shlex.join(server["entrypoint"])} &
        for _ in $(seq 600); do {shlex.join(server["healthcheck"]["test"][1:])} && break; sleep 0.1; done
        POCL_DEVICES=remote POCL_REMOTE0_PARAMETERS=localhost:10998/0 clserve doctor; kill $!"""

    def scenario():
        done = container.execute("bash", "-c", script)
        assert re.search(r"A kernel ran on device 0 \(.* at localhost:10998/0\)", done.stdout), done

    in_own_network(scenario)


def test_the_deb_installs_on_a_bare_debian_and_leaves_it_again(build, tmp_path):
    container = Container(build("clserve"))
    run("cpack", "--config", "build/release/CPackConfig.cmake", "-G", "DEB", "-B", tmp_path)
    buildah("copy", container.name, *tmp_path.glob("*.deb"), "/clserve.deb")
    script = """dpkg --install /clserve.deb; getent group render; /usr/bin/clserve doctor
        dpkg --purge clserve; test ! -e /usr/bin/clserve"""
    assert "a kernel ran." in buildah(
        "run", "--isolation=chroot", "--user=root", container.name, "sh", "-ec", script
    )


def compose(name):
    tool = conda("compose", "--no-deps", "docker-compose=2.40.1") / "bin/docker-compose"
    env = {"RENDER_GID": 993, "MALI_GID": 44, "LIBMALI": "/usr/lib/libmali.so"}
    return json.loads(
        run(tool, "--file", f"config/compose.{name}.yaml", "config", "--format", "json", env=env)
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("nvidia", ['"driver": "nvidia"', '"compute"']),
        ("intel", ["/dev/dri", '"993"', '"DRIVER": "intel"']),
        ("intel-mesa", ["/dev/dri", '"993"', '"DRIVER": "mesa"', "trixie", '"iris"']),
        ("amd", ["/dev/dri", '"993"', '"DRIVER": "mesa"', "trixie", '"radeonsi"']),
        ("mali", ["/dev/mali0", "/dev/dma_heap", '"44"', "/usr/lib/libmali.so.1"]),
        ("remote", ["first:10998/0", "second:10998/0"]),
    ],
)
def test_a_compose_file_adds_its_device_to_the_plain_one(name, words):
    service = compose(name)["services"]["clserve"]
    assert service["build"]["context"] == str(ROOT) and service["ports"][0]["target"] == 8642
    assert service["environment"]["CLSERVE_DATA_DIR"] == "/data"
    assert [word for word in [*words, '"/data"'] if word not in json.dumps(service)] == []
