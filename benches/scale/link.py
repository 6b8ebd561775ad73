"""A connection to the server's socket, as the CLI and `fleet mcp` have."""

import json
import socket
import uuid
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from ..processes import require

Json = dict[str, Any]
# The caller's name, or None for the operator; the verb; its arguments.
Call = tuple[str | None, str, Json]


class Link:
    def __init__(self, path: Path) -> None:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(path))
        self.stream = connection.makefile("rwb")

    def send(self, caller: str | None, op: Json) -> str:
        request = uuid.uuid4().hex
        line = json.dumps({"id": request, "identity": {"acting_as": caller}, "op": op})
        self.stream.write(f"{line}\n".encode())
        self.stream.flush()
        return request

    def receive(self) -> tuple[str, Json]:
        response = json.loads(self.stream.readline())
        require("done" in response, f"the server answered {response}")
        return response["done"]["id"], response["done"]["answer"]

    def call(self, verb: str, caller: str | None = None, /, **args: object) -> Json:
        """Mail in the result is confirmed, which delivers it."""
        self.send(caller, {"call": {"verb": verb, "args": args}})
        _, answer = self.receive()
        if "receipt" in answer:
            self.send(caller, {"confirm": {"receipt": answer["receipt"]}})
            self.receive()
        result: Json = answer["result"]
        return result

    def burst(self, calls: Iterable[Call], at_once: int = 50) -> list[Json]:
        """Makes calls without waiting for each answer."""
        results, rest = [], iter(calls)
        while batch := list(islice(rest, at_once)):
            sent = [self.send(caller, {"call": {"verb": verb, "args": args}}) for caller, verb, args in batch]
            answers = dict(self.receive() for _ in sent)
            results += [answers[request]["result"] for request in sent]
        return results
