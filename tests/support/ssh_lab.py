"""Hosts as network namespaces on a private bridge, each with an sshd of its own."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import time

import pytest

SSHD = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
needs_ssh_lab = pytest.mark.skipif(
    os.geteuid() != 0 or not all([SSHD, *map(shutil.which, ("ssh", "ip", "tc", "iperf3"))]),
    reason="needs root, OpenSSH's server and client, iproute2 and iperf3",
)
CONTROLLER = "controller"


def run(*words):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


class SshLab:
    def __init__(self, folder, hosts):
        self.folder = folder
        self.address = {name: f"10.79.0.{n}" for n, name in enumerate([CONTROLLER, *hosts], 1)}
        self.ssh = shlex.join(["ssh", "-F", str(folder / "ssh_config")])
        self._children = []

    def namespace(self, host):
        return f"narrows-test-{os.getpid()}-{host}"

    def on(self, host, *words):
        return ["ip", "netns", "exec", self.namespace(host), *map(str, words)]

    def start(self):
        for key in ("host_key", "user_key"):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key)
        hub = self.namespace(CONTROLLER)
        run("ip", "netns", "add", hub)
        run("ip", "-n", hub, "link", "add", "hub", "up", "type", "bridge")
        run("ip", "-n", hub, "addr", "add", f"{self.address[CONTROLLER]}/24", "dev", "hub")
        public_key = (self.folder / "host_key.pub").read_text()
        known, config = "", ""
        for number, host in enumerate(list(self.address)[1:]):
            own, address, port = self.namespace(host), self.address[host], f"port{number}"
            run("ip", "netns", "add", own)
            run("ip", "-n", hub, "link", "add", port, "type", "veth", "peer", "eth0", "netns", own)
            run("ip", "-n", hub, "link", "set", port, "up", "master", "hub")
            run("ip", "-n", own, "addr", "add", f"{address}/24", "dev", "eth0")
            run("ip", "-n", own, "link", "set", "eth0", "up")
            self._start_sshd(host)
            known += f"{address} {public_key}"
            config += f"Host {host}\n HostName {address}\n"
        (self.folder / "known_hosts").write_text(known)
        (self.folder / "ssh_config").write_text(
            f"{config}Host *\n IdentityFile {self.folder}/user_key\n IdentitiesOnly yes\n"
            f" IdentityAgent none\n UserKnownHostsFile {self.folder}/known_hosts\n"
            " GlobalKnownHostsFile /dev/null\n StrictHostKeyChecking yes\n BatchMode yes\n"
        )

    def _start_sshd(self, host):
        config = self.folder / f"sshd_{host}"
        config.write_text(
            f"ListenAddress {self.address[host]}\nHostKey {self.folder}/host_key\nPidFile none\n"
            f"AuthorizedKeysFile {self.folder}/user_key.pub\nStrictModes no\nUsePAM no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"SetEnv HOME={self.folder}/home TMPDIR={self.folder}/home\n"
        )
        (self.folder / "home").mkdir(exist_ok=True)
        # `ip netns exec` has its own mounts, so sshd's /run is not the machine's.
        script = 'mount -t tmpfs run /run && mkdir /run/sshd && exec "$@"'
        self.serve(host, 22, "sh", "-c", script, "sh", SSHD, "-D", "-e", "-f", config)

    def serve(self, host, port, *words):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._children.append(subprocess.Popen(self.on(host, *words), **quiet))
        wait_for(lambda: run(*self.on(host, "ss", "-Hltn", f"sport = :{port}")))

    def processes(self, host):
        return [int(pid) for pid in run("ip", "netns", "pids", self.namespace(host)).split()]

    def kill(self, host):
        """Everything in the namespace descends from what this class started there."""
        for pid in self.processes(host):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def close(self):
        for host in self.address:
            if os.path.exists(f"/run/netns/{self.namespace(host)}"):
                self.kill(host)
                run("ip", "netns", "del", self.namespace(host))
        for child in self._children:
            child.wait()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
