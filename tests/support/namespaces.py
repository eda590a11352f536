"""Disks and networks of a test's own, which it can fill and cut without touching the machine's."""

import os
import pwd
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from support.servers import Postgres, program
from support.shared import unavailable


class Namespace(ExitStack):
    """Lasts until it is left. A command that begins with `launcher` runs inside it."""

    def __init__(self, kind):
        super().__init__()
        rootless = os.geteuid() != 0
        make = [program("unshare"), kind, *["--map-root-user"] * rootless]
        hold = [*make, "sh", "-c", "echo && read _"]
        holder = subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self.enter_context(holder).pid
        if not holder.stdout.readline():
            self.close()
            unavailable("namespaces cannot be made here")
        self.launcher = [program("nsenter"), f"--target={self.pid}", kind]
        self.launcher += ["--user", "--preserve-credentials"] * rootless

    def run(self, words, *more):
        subprocess.run([*self.launcher, *words.split(), *more], check=True)


class SmallDisk(Namespace):
    def __init__(self, folder, megabytes):
        super().__init__("--mount")
        folder.mkdir(exist_ok=True)
        self.run(f"mount -t tmpfs -o size={megabytes}m none", folder)
        self._folder = folder
        self.root = Path(f"/proc/{self.pid}/root{folder}")
        """The folder as it is seen from outside."""

    def fill(self):
        with (self.root / "filler").open("ab", buffering=0) as filler, suppress(OSError):
            while True:
                filler.write(bytes(2**20))

    @contextmanager
    def full(self):
        self.fill()
        try:
            yield
        finally:
            (self.root / "filler").unlink()

    @contextmanager
    def unmounted(self, name):
        """What a share leaves behind: an empty folder that cannot be written."""
        self.run("mount -t tmpfs -o ro none", self._folder / name)
        try:
            yield
        finally:
            self.run("umount --lazy", self._folder / name)


class RemotePostgres(Postgres):
    """On a network of its own. The test reaches it by a socket file, and `hosts` by cables."""

    def __init__(self, hosts):
        if os.geteuid():
            unavailable("a network of namespaces needs root")
        program("ip")
        self._count = hosts

    @property
    def url(self):
        return f"postgresql://tester@/postgres?host={self.folder}&port={self.port}"

    def url_from(self, host):
        return f"postgresql://tester@{_addresses(host)[0]}:{self.port}/postgres"

    def prepare(self):
        super().prepare()
        with (self.folder / "data" / "pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet trust\n")
        self._owner, self.user = pwd.getpwnam(self.user), None  # it drops root once inside
        self._home, *self.hosts = (Namespace("--net") for _ in range(1 + self._count))
        for number, host in enumerate(self.hosts):
            cable = f"cable{number}"
            self._home.run(f"ip link add {cable} type veth peer name {cable} netns {host.pid}")
            for end, address in zip((self._home, host), _addresses(number), strict=True):
                end.run(f"ip address add {address}/30 dev {cable}")
                end.run(f"ip link set {cable} up")

    def command(self):
        drop = [f"--setuid={self._owner.pw_uid}", f"--setgid={self._owner.pw_gid}"]
        listen = ["-h", "0.0.0.0", "-k", self.folder]
        return [*self._home.launcher, *drop, *super().command(), *listen]

    def __exit__(self, *_):
        super().__exit__()
        for namespace in (self._home, *self.hosts):
            namespace.close()

    @contextmanager
    def cut_off(self, host):
        """Frames go to a card that does not exist, so they vanish without any error."""
        ends = list(zip((self.hosts[host], self._home), _addresses(host), strict=True))
        for end, peer in ends:
            end.run(f"ip neighbour replace {peer} dev cable{host} lladdr 02:00:00:00:00:00")
        try:
            yield
        finally:
            for end, peer in ends:
                end.run(f"ip neighbour delete {peer} dev cable{host}")


def _addresses(host):
    """The server's and the host's, from a range that is set aside for examples."""
    return f"192.0.2.{4 * host + 1}", f"192.0.2.{4 * host + 2}"
