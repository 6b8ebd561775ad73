#!/usr/bin/env python3
"""What sleepers cost: `benches/sleepers.py BINARY` compares a fleet of 5 live agents with one that adds 195 sleepers.

Each agent has a worktree and a saved context, and 20 broadcasts wait for each sleeper. Times are medians in
milliseconds, with the server's mean CPU time in brackets, which a busy machine disturbs less.
"""
import fcntl, glob, json, os, pty, select, socket, statistics, struct, subprocess, sys, tempfile, termios, time, uuid

LIVE, BROADCASTS, ROUNDS = 5, 20, 100


class Fleet:
    def __init__(self, binary, root, agents):
        self.binary, self.project, self.run = binary, f"{root}/shop", f"{root}/run"
        self.env = {"HOME": root, "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh", "TERM": "xterm-256color",
                    "LANG": "C.UTF-8", "FLEET_RUNTIME_DIR": self.run}
        self.agents = agents
        os.mkdir(self.project)
        self.command("git", "init", "-q")
        self.command("git", "-c", "user.name=B", "-c", "user.email=b@example.invalid", "commit", "--allow-empty", "-m.")

    def command(self, *words):
        subprocess.run(words, cwd=self.project, env=self.env, check=True, stdout=subprocess.DEVNULL)

    def start(self, how):
        self.command(self.binary, how)
        link = socket.socket(socket.AF_UNIX)
        link.connect(glob.glob(f"{self.run}/*.sock")[0])
        self.link = link.makefile("rw")
        self.pid = self.call("status")["pid"]

    def call(self, verb, acting_as=None, **args):
        op = {"call": {"verb": verb, "args": args}}
        print(json.dumps({"id": uuid.uuid4().hex, "identity": {"acting_as": acting_as}, "op": op}), file=self.link, flush=True)
        answer = json.loads(self.link.readline())
        assert "done" in answer, answer
        return answer["done"]["answer"]["result"]

    def fill(self):
        for number in reversed(range(self.agents)):
            name = f"agent{number}"
            self.call("spawn_agent", prefix=name, responsibility="One part of the shop", harness="shell")
            self.call("save_context", name, text="## Next\nPaging")
            if number >= LIVE:
                self.call("dehydrate_agent", prefix=name, force=True)
        for _ in range(BROADCASTS):
            self.call("send_message", to="all", subject="Freeze", body="Until noon")

    def cpu(self):
        """Milliseconds for which the server's loop has run."""
        return int(open(f"/proc/{self.pid}/schedstat").read().split()[0]) / 1e6

    def measure(self, step, after=lambda: None):
        times, before = [], self.cpu()
        for _ in range(ROUNDS):
            began = time.perf_counter()
            step()
            times.append((time.perf_counter() - began) * 1e3)
            after()
        return statistics.median(times), (self.cpu() - before) / ROUNDS

    def figures(self):
        yield "A call", self.measure(lambda: self.call("status"))
        ours, theirs = pty.openpty()
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        client = subprocess.Popen([self.binary, "attach", "agent0"], cwd=self.project, env=self.env,
                                  stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)

        def drain(quiet=0.02):
            while select.select([ours], [], [], quiet)[0]:
                os.read(ours, 1 << 16)

        def press(key):
            os.write(ours, key)
            assert select.select([ours], [], [], 10)[0], f"nothing was drawn for {key}"

        drain(2)
        yield "A key's echo", self.measure(lambda: press(b"x"), drain)
        press(b"\x02g")
        drain(1)
        keys = iter([b"\x1b[A", b"\x1b[B"] * ROUNDS)
        yield "A move in the roster", self.measure(lambda: press(next(keys)), drain)
        client.terminate()
        drain(0.5)
        starts = []
        for _ in range(5):
            began = time.perf_counter()
            self.start("restart")
            starts.append(((time.perf_counter() - began) * 1e3, self.cpu()))
        yield "A restart", tuple(map(statistics.median, zip(*starts)))


for agents in (LIVE, 200):
    with tempfile.TemporaryDirectory() as root:
        fleet = Fleet(os.path.abspath(sys.argv[1]), root, agents)
        fleet.start("start")
        try:
            fleet.fill()
            for name, (wall, cpu) in fleet.figures():
                print(f"{agents:3} agents  {name:22}{wall:8.2f} ({cpu:.2f})", flush=True)
        finally:
            fleet.command(fleet.binary, "kill-server")
