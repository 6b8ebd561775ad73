"""Stands in for the kubelets of two nodes, where no container can run.

It runs a pod's first container as a plain process, reports its status, and serves `kubectl exec`. An image
with "missing" in its name cannot be pulled, a process that is killed counts as out of memory, and a node
with a taint is dead.

Usage: kubelet.py FOLDER PATH, where FOLDER has cert.pem and key.pem, and PATH is that of the pods.
"""

import base64
import hashlib
import json
import os
import signal
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any
from urllib.error import URLError
from urllib.parse import parse_qs, urlsplit
from urllib.request import Request, urlopen

Json = dict[str, Any]
FOLDER, PATH = Path(sys.argv[1]), sys.argv[2]
PORT = 10250
WEBSOCKET_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
STDIN, STDOUT, STDERR, STATUS, CLOSE = 0, 1, 2, 3, 255
TRUST = ssl.create_default_context(cafile=FOLDER / "cert.pem")


@dataclass
class Container:
    process: subprocess.Popen[bytes]
    env: dict[str, str]
    is_ending: bool = False


CONTAINERS: dict[str, Container] = {}


def api(method: str, path: str, body: Json | None = None) -> Json:
    kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": "Bearer test-token", "Content-Type": kind}
    data = None if body is None else json.dumps(body).encode()
    with urlopen(
        Request(f"https://127.0.0.1:6443/api/v1/{path}", data, headers, method=method), context=TRUST
    ) as answer:
        found: Json = json.load(answer)
        return found


def start(pod: Json) -> Container:
    spec, home = pod["spec"]["containers"][0], FOLDER / pod["metadata"]["name"]
    home.mkdir(exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Pod\nemail = pod@example.com\n")
    env = {"PATH": PATH, "HOME": str(home), "TMPDIR": str(home)}
    for source in spec.get("envFrom", []):
        secret = api(
            "GET", f"namespaces/{pod['metadata']['namespace']}/secrets/{source['secretRef']['name']}"
        )
        env |= {name: base64.b64decode(value).decode() for name, value in secret.get("data", {}).items()}
    return Container(
        subprocess.Popen(spec["command"], env=env, cwd=home, stdin=subprocess.DEVNULL, process_group=0), env
    )


def tend(pod: Json) -> None:
    name, spec = pod["metadata"]["name"], pod["spec"]["containers"][0]
    path, is_deleted = (
        f"namespaces/{pod['metadata']['namespace']}/pods/{name}",
        "deletionTimestamp" in pod["metadata"],
    )
    state: Json
    if "missing" in spec["image"]:
        phase = "Failed" if is_deleted else "Pending"
        state = {"waiting": {"reason": "ErrImagePull", "message": f"{spec['image']}: not found"}}
    else:
        container = CONTAINERS[name] = CONTAINERS.get(name) or start(pod)
        if is_deleted and not container.is_ending:
            container.is_ending = True
            container.process.terminate()
        phase, state = "Running", {"running": {}}
        if (code := container.process.poll()) is not None:
            phase, reason = (
                "Failed" if code else "Succeeded",
                "OOMKilled" if code == -signal.SIGKILL else "Error",
            )
            state = {"terminated": {"exitCode": code if code >= 0 else 128 - code, "reason": reason}}
    if pod["status"]["phase"] != phase or "containerStatuses" not in pod["status"]:
        status = {
            "name": spec["name"],
            "image": spec["image"],
            "imageID": "",
            "ready": False,
            "restartCount": 0,
        }
        api(
            "PATCH",
            f"{path}/status",
            {"status": {"phase": phase, "containerStatuses": [status | {"state": state}]}},
        )
    if is_deleted and phase != "Running" and pod["metadata"].get("deletionGracePeriodSeconds"):
        api("DELETE", path, {"gracePeriodSeconds": 0})


class Exec(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        container = CONTAINERS[url.path.split("/")[3]]
        proof = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_SALT).encode()).digest()
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(proof).decode())
        self.send_header("Sec-WebSocket-Protocol", "v5.channel.k8s.io")
        self.end_headers()
        self.turn, self.close_connection, pipe = threading.Lock(), True, subprocess.PIPE
        command = parse_qs(url.query)["command"]
        with subprocess.Popen(
            command, env=container.env, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0
        ) as process:
            threading.Thread(target=self.take, args=[process.stdin], daemon=True).start()
            errors = threading.Thread(target=self.give, args=[STDERR, process.stderr])
            errors.start()
            self.give(STDOUT, process.stdout)
            errors.join()
            causes = [{"reason": "ExitCode", "message": str(process.wait())}]
            failure = {"status": "Failure", "reason": "NonZeroExitCode", "details": {"causes": causes}}
            self.frame(
                2, bytes([STATUS]) + json.dumps(failure if process.wait() else {"status": "Success"}).encode()
            )
            self.frame(8, (1000).to_bytes(2))

    def frame(self, opcode: int, payload: bytes) -> None:
        size = bytes([len(payload)]) if len(payload) < 126 else bytes([126]) + len(payload).to_bytes(2)
        with self.turn, suppress(OSError, ValueError):
            self.wfile.write(bytes([0x80 | opcode]) + size + payload)

    def give(self, channel: int, stream: IO[bytes] | None) -> None:
        while stream and (chunk := stream.read(30_000)):
            self.frame(2, bytes([channel]) + chunk)

    def take(self, stdin: IO[bytes]) -> None:
        with suppress(OSError, ValueError), stdin:
            channel = STDIN
            while len(head := self.rfile.read(2)) == 2 and (opcode := head[0] & 15) != 8:
                size = head[1] & 127
                size = size if size < 126 else int.from_bytes(self.rfile.read(2 if size == 126 else 8))
                mask = int.from_bytes((self.rfile.read(4) * (size // 4 + 1))[:size])
                payload = (int.from_bytes(self.rfile.read(size)) ^ mask).to_bytes(size)
                if opcode == 9:
                    self.frame(10, payload)
                    continue
                if opcode != 0:
                    channel, payload = payload[0], payload[1:]
                if channel == CLOSE:
                    stdin.close()
                while channel == STDIN and payload:
                    payload = payload[os.write(stdin.fileno(), payload) :]


def main() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(FOLDER / "cert.pem", FOLDER / "key.pem")
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Exec)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    status = {
        "capacity": {"cpu": "1", "memory": "4Gi", "pods": "1"},
        "conditions": [{"type": "Ready", "status": "True"}],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
    }
    for node in ("n1", "n2"):
        api("POST", "nodes", {"metadata": {"name": node}, "status": status})
    while True:
        time.sleep(0.2)
        try:
            alive = {
                node["metadata"]["name"]
                for node in api("GET", "nodes")["items"]
                if "taints" not in node["spec"]
            }
            for pod in api("GET", "pods")["items"]:
                if pod["spec"].get("nodeName") in alive:
                    tend(pod)
        except (URLError, OSError) as error:
            print(error, flush=True)


main()
