"""Links the published binary so that the functions which a hook, an attach and a key run lie side by side.

Scattered, they take a page fault or a miss of the cache each. So this links once, sees under valgrind what
those three run, and links again in that order. It takes the arguments of `cc`, which must use lld.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from select import select

from .processes import adopt_orphans, require
from .scale.costs import run_hook
from .scale.site import Site, scratch_site

CALLGRIND = (
    "valgrind -q --tool=callgrind --trace-children=yes '--trace-children-skip=/bin/*,/usr/*' --vgdb=no"
    " --demangle=no --compress-strings=no --separate-recs=1"
)
# The commands whose functions are placed, in this order.
COMMANDS = ("hook", "attach", "server")
KEYS, ATTACHES = 100, 5


def exercise(site: Site) -> None:
    file = site.project / "src/api/orders.rs"
    file.parent.mkdir(parents=True)
    file.write_text("// Orders\n")
    site.start({"api-": ["src/api/**"], "db-": ["src/db/**"]})
    site.spawn("api", worktree=False)
    change = {"file_path": str(file), "old_string": "//", "new_string": "// Changed:"}
    for event in ("PreToolUse", "PostToolUse"):
        payload: dict[str, object] = {"hook_event_name": event, "tool_name": "Edit", "tool_input": change}
        run_hook(site, "api", payload, [site.binary, "hook", "bench"])
    for _ in range(ATTACHES):
        screen = site.attach("api")
        for _ in range(KEYS // ATTACHES):
            screen.send(b"a")
            screen.settle(0.05)
        screen.pty.close()
        screen.process.wait(60)
    # A profile is written as its process ends.
    daemons = [os.pidfd_open(pid) for pid in site.processes()]
    site.run(site.binary, "kill-server")
    for daemon in daemons:
        require(select([daemon], [], [], 60)[0], "the server did not end")


def functions(profiles: list[str], command: str) -> list[str]:
    """Those that `command` ran, the most often called first."""
    calls = Counter[str]()
    for profile in profiles:
        if re.search(rf"^cmd: +\S+ {command}\b", profile, re.M):
            for name, count in re.findall(r"^cfn=(\S+)\ncalls=(\d+)", profile, re.M):
                calls[name] += int(count)
    require(calls, f"valgrind left no profile of `fleet {command}`")
    return [name for name, _ in calls.most_common()]


def main(args: list[str]) -> None:
    adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="link-") as name:
        folder = Path(name)
        named, watched, order = folder / "fleet", folder / "watched", folder / "order"
        subprocess.run(["cc", *(arg for arg in args if arg != "-Wl,--strip-all"), "-o", named], check=True)
        rest = shlex.join([f"--callgrind-out-file={folder}/%p.profile", str(named)])
        watched.write_text(f'#!/bin/sh\nexec {CALLGRIND} {rest} "$@"\n')
        watched.chmod(0o700)
        with scratch_site(str(watched)) as site:
            exercise(site)
        profiles = [file.read_text() for file in folder.glob("*.profile")]
        names = dict.fromkeys(name for command in COMMANDS for name in functions(profiles, command))
        order.write_text("\n".join(names))
        subprocess.run(
            ["cc", *args, f"-Wl,--symbol-ordering-file={order},--no-warn-symbol-ordering"], check=True
        )


if __name__ == "__main__":
    main(sys.argv[1:])
