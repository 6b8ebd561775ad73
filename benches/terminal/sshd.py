"""A real sshd on loopback, with its own keys and config."""

import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

from ..processes import require


def through_ssh(command: list[str], env: dict[str, str], cwd: Path, folder: Path) -> list[str]:
    """Starts an sshd, and returns the command that runs `command` on a terminal behind it."""
    sshd = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin") or "sshd"
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config, log, hosts = folder / "sshd_config", folder / "sshd.log", folder / "known_hosts"
    config.write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f"PidFile none\nStrictModes no\nPermitUserRC no\nPasswordAuthentication no\nSetEnv HOME={folder}\n"
    )
    hosts.write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    log.touch()
    server = subprocess.Popen([sshd, "-D", "-f", config, "-E", log], env=env, stdin=subprocess.DEVNULL)
    while "listening" not in log.read_text():
        require(server.poll() is None, f"sshd ended: {log.read_text()}")
        time.sleep(0.01)
    remote = ["env", "-i", "-C", str(cwd), *(f"{name}={value}" for name, value in env.items()), *command]
    options = [f"-oUserKnownHostsFile={hosts}", "-oIdentitiesOnly=yes", "-oBatchMode=yes"]
    # From OpenSSH 9.5 on, keys are otherwise held back and sent every 20 ms.
    options += ["-oIgnoreUnknown=ObscureKeystrokeTiming", "-oObscureKeystrokeTiming=no"]
    login = ["-F/dev/null", f"-i{folder}/user", f"-p{port}", "127.0.0.1"]
    return ["ssh", "-t", *options, *login, f"exec {shlex.join(remote)}"]
