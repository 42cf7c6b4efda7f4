"""Real servers for the team's tests, on loopback and in temporary folders."""

import http.client
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

PATIENCE = 180


def absent(reason):
    if os.environ.get("MEMSTUDIO_REQUIRE_SERVERS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def find_program(name):
    prefixes = os.environ.get("MEMSTUDIO_SERVERS"), Path(__file__).parents[1] / ".servers"
    folders = [str(Path(prefix, "bin")) for prefix in prefixes if prefix]
    found = shutil.which(name, path=os.pathsep.join([*folders, os.environ.get("PATH", "")]))
    if not found:
        absent(f"{name} is not in MEMSTUDIO_SERVERS, in .servers or on the PATH")
    return Path(found).parent.resolve() / name


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "It did not happen"
        time.sleep(0.05)


def free_port():
    """Below the range of outgoing connections, so that none takes it while its server is down."""
    while True:
        port = 20000 + secrets.randbelow(12000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


class Server:
    """Keeps its port and its files over `stop`, `kill` and `start`. A test that ends it starts it again."""

    stop_signal = signal.SIGTERM

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.log = folder / "log"
        self.options = {"cwd": folder, "stdin": subprocess.DEVNULL, "env": {"PATH": os.defpath}}
        if os.name == "posix" and os.geteuid() == 0:
            import pwd

            user = pwd.getpwnam("nobody")
            os.chown(folder, user.pw_uid, user.pw_gid)
            self.options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}

    def run(self, *command, **options):
        try:
            done = subprocess.run(command, capture_output=True, text=True, **self.options | options)
        except PermissionError:
            absent(f"An ordinary user cannot run {command[0]}")
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        """Returns once it answers. Does nothing more if it runs already."""
        began, tries = time.monotonic(), 0
        while (waited := time.monotonic() - began) < PATIENCE:
            if self.process is None or self.process.poll() is not None:
                # The children of a killed server may hold its memory or its port for a moment.
                if (tries := tries + 1) > 2 and waited > 10:
                    break
                time.sleep(0.1 * (tries - 1))
                with self.log.open("ab") as log:
                    self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
            if self.answers():
                return
            time.sleep(0.05)
        pytest.fail(f"{self.command[0]} did not start:\n{self.log.read_text(errors='replace')[-3000:]}")

    def stop(self):
        self._end(self.stop_signal)

    def kill(self):
        self._end(signal.SIGKILL)

    @contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def _end(self, how):
        if self.process:
            self.process.send_signal(how)
            self.process.wait(PATIENCE)


class Database(NamedTuple):
    url: str
    """As its owner, who is no superuser and does not bypass row-level security."""
    superuser_url: str


class Postgres(Server):
    stop_signal = signal.SIGINT  # does not wait for clients

    def __init__(self, folder):
        program = find_program("postgres")
        super().__init__(folder)
        self.password = secrets.token_hex(12)
        (folder / "password").write_text(self.password)
        (folder / "password").chmod(0o644)
        self.run(
            program.with_name("initdb"),
            *["-D", "data", "-U", "postgres", "--pwfile=password", "-A", "scram-sha-256"],
            *["-E", "UTF8", "--no-locale", "--no-sync"],
        )
        # Without fsync a commit still outlives a killed server, though not a power cut.
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"]
        self.command = [program, "-D", "data", "-p", str(self.port), *(f"--{line}" for line in settings)]

    def url(self, database="postgres", role="postgres", password=None):
        return f"postgresql://{role}:{password or self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        import psycopg

        try:
            psycopg.connect(self.url(), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def create_database(self):
        import psycopg

        self.start()
        name, password = f"team_{secrets.token_hex(6)}", secrets.token_hex(12)
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE ROLE {name} LOGIN NOSUPERUSER NOBYPASSRLS PASSWORD '{password}'")
            connection.execute(f"CREATE DATABASE {name} OWNER {name}")
        return Database(self.url(name, name, password), self.url(name))


def add_pgvector(superuser_url):
    import psycopg

    with psycopg.connect(superuser_url) as connection:
        try:
            connection.execute("CREATE EXTENSION vector")
        except (psycopg.errors.FeatureNotSupported, psycopg.errors.UndefinedFile):
            absent("This PostgreSQL lacks pgvector")


class Redis(Server):
    def __init__(self, folder):
        program = find_program("redis-server")
        super().__init__(folder)
        self.password = secrets.token_hex(12)
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        # It saves as it stops, so that tests meet what an outage leaves behind.
        self.command = [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", "3600 1"]
        self.command += ["--requirepass", self.password]

    def answers(self):
        import redis

        try:
            with redis.Redis.from_url(self.url, retry=None) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class OpenSearch(Server):
    def __init__(self, folder):
        program = find_program("opensearch")
        super().__init__(folder)
        self.url = f"http://127.0.0.1:{self.port}"
        # It writes in its own folder, so it runs from a copy.
        self.run("cp", "-R", program.resolve().parents[1], folder / "home")
        self.options["env"] |= {
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_TMPDIR": str(folder),
        }
        if (java := program.parents[1] / "lib" / "jvm").is_dir():
            self.options["env"]["OPENSEARCH_JAVA_HOME"] = str(java)
        settings = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        self.command = [
            folder / "home/bin/opensearch",
            *(f"-E{name}={value}" for name, value in settings.items()),
        ]

    def answers(self):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            try:
                connection.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=10s")
                return connection.getresponse().status == 200
            except OSError:
                return False


@contextmanager
def running(kind):
    # Not under pytest's own folder, which is closed to other users.
    with tempfile.TemporaryDirectory(prefix="memstudio-server-") as folder:
        server = kind(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with running(Redis) as server:
        yield server


@pytest.fixture(scope="session")
def opensearch():
    """Mark its tests `slow`."""
    with running(OpenSearch) as server:
        yield server


@pytest.fixture
def fresh_database(postgres):
    return postgres.create_database()


@pytest.fixture
def database_url(fresh_database):
    return fresh_database.url


@pytest.fixture
def superuser_url(fresh_database):
    """Of the same database as `database_url`."""
    return fresh_database.superuser_url
