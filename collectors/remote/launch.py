"""The command line that starts the collector on another host."""

from __future__ import annotations

import shlex
import shutil

from narrows.model.errors import UsageError

# The bundle arrives on standard input and lives in a file with no name, so that nothing is left
# behind however the session ends. No quotes or newlines here: any login shell must pass it on.
_BOOTSTRAP = (
    "import os,sys,tempfile;"
    "f=open(os.memfd_create(str()),{mode}) if hasattr(os,{memfd}) else tempfile.TemporaryFile();"
    "i=sys.stdin.buffer;f.write(i.read(int(i.readline())));f.flush();"
    "sys.path.insert(0,{descriptors}+str(f.fileno()));"
    "from narrows.collectors.remote.agent import serve;sys.exit(serve())"
).format(mode='"wb"', memfd='"memfd_create"', descriptors='"/proc/self/fd/"')
# Long-term releases keep an old python3, and install newer ones beside it.
_PYTHONS = ("python3", *(f"python3.{minor}" for minor in range(14, 8, -1)))
_FIND_PYTHON = (
    f"for p in {' '.join(_PYTHONS)}; do "
    '$p -c "import sys;sys.exit(sys.version_info<(3,9))" 2>/dev/null && exec $p "$@"; done; '
    "echo no Python 3.9 or newer was found >&2; exit 127"
)
# Ctrl-C goes to the whole process group. ssh must outlive it, to bring home the last samples.
_IGNORING_INTERRUPTS = ("sh", "-c", 'trap "" INT; exec "$@"', "sh")


def check_hosts(hosts: list[str]) -> None:
    for host in hosts:
        if not host or host.startswith("-") or not host.isprintable() or " " in host:
            cure = "Give [USER@]HOST, or a name from your ssh configuration. Options go in --ssh."
            raise UsageError(f"--host {host!r}", "this is not a host's name", cure)
        if hosts.count(host) > 1:
            raise UsageError(f"--host {host}", "the host is named twice", "Name each host once.")


def ssh_command(host: str, ssh: str, python: str | None) -> list[str]:
    """`ssh` and `python` are the user's own command lines, such as "sudo -n python3"."""
    client = _split("--ssh", ssh)
    if shutil.which(client[0]) is None:
        cure = "Install OpenSSH's client, or give its path with --ssh."
        raise UsageError(client[0], "the program was not found", cure)
    interpreter = _split("--remote-python", python) if python else ["sh", "-c", _FIND_PYTHON, "sh"]
    remote = shlex.join([*interpreter, "-I", "-B", "-c", _BOOTSTRAP])
    return [*_IGNORING_INTERRUPTS, *client, "-T", "--", host, remote]


def _split(flag: str, line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError:
        words = []
    if not words:
        raise UsageError(flag, f"{line!r} is not a command", "Give a program and its options.")
    return words
