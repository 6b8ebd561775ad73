"""Talks to `fleet mcp` with the official SDK's client, and prints what it saw as JSON.

mcp_client.py MODE    where MODE is `auto` for the latest version, or `legacy` for the handshake
"""

import json
import os
import subprocess
import sys

import anyio
from mcp.client import Client
from mcp.client.stdio import StdioServerParameters


async def main(mode):
    server = StdioServerParameters(command="fleet", args=["--as", "api", "mcp"], env=dict(os.environ))
    seen = {}
    async with Client(server, mode=mode) as client:
        seen["version"], seen["server"] = client.protocol_version, client.server_info.name
        tools = (await client.list_tools()).tools
        seen["read_only"] = [tool.name for tool in tools if tool.annotations.read_only_hint]
        subprocess.run(["fleet", "restart"], check=True, capture_output=True)
        sent = await client.call_tool("send_message", {"to": "db", "subject": "Index", "body": "Add one"})
        seen["thread"] = sent.structured_content["thread"]

        async def on_progress(progress, total, message):
            if "progress" not in seen:
                seen["progress"] = message
                needs = json.loads(subprocess.check_output(["fleet", "--json", "needs"]))["needs"]
                reply = ["fleet", "mail", "reply", needs[0]["thread"], "Yes"]
                subprocess.run(reply, check=True, capture_output=True)

        question = {"question": "Ship it?", "wait": "1m"}
        asked = await client.call_tool("ask_operator", question, progress_callback=on_progress)
        seen["answer"] = asked.structured_content["answer"]

        if mode != "legacy":
            async with client.listen(tools_list_changed=True) as changes:
                subprocess.run(["fleet", "claim", "staging"], check=True, capture_output=True)
                await anext(changes)
            seen["new_tool"] = any(tool.name == "claim" for tool in (await client.list_tools()).tools)
    print(json.dumps(seen))


async def in_time():
    with anyio.fail_after(60):
        await main(sys.argv[1])


anyio.run(in_time)
