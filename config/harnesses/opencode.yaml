# The keys are described in config/reference/harness.yaml.
title: opencode
command: [opencode]
install: npm install -g opencode-ai
tested_with: 1.19.5
config: [$XDG_DATA_HOME/opencode, $HOME/.local/share/opencode]
# Its database holds permissions and commands as well as conversations, so the sandbox gets one of its own.
sandbox:
  write: ["fleet/{slug}/"]
  env: {OPENCODE_DB: "fleet/{slug}/opencode.db"}
  copy: [~/.config/opencode/.gitignore] # it exits if this is missing and cannot be made

resume: [--session, "{conversation}"]
lost_conversation: Session not found
suspends: true

model: [--model, "{model}"]
# It gets the text of that file, joined with what the user has in the variable.
env:
  OPENCODE_CONFIG_CONTENT: "{files}/config.json"

files:
  "{files}/prompt.md": "{prompt}"
  "{files}/config.json":
    plugin: ["{files}/fleet.js"]
    instructions: ["{files}/prompt.md"]
    mcp:
      fleet: {type: local, command: ["{fleet}", mcp], timeout: 86400000}
  "{files}/fleet.js": |
    // Written by fleet. Tells `fleet hook` of opencode's events in Claude Code's JSON, and listens for fleet's ring.
    import { execFile } from "node:child_process";
    import { createServer } from "node:net";
    import { resolve } from "node:path";
    import { createInterface } from "node:readline";

    const run = (payload) => new Promise((done) => {
      const hook = execFile({fleet:toml}, ["hook", {harness:toml}], { timeout: 20000 }, (error, printed, complaint) => {
        if (error?.code === 2) done({ permissionDecisionReason: complaint });
        else try { done(JSON.parse(printed).hookSpecificOutput ?? {}); } catch { done({}); }
      });
      hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
    });

    export const Fleet = async ({ client, directory }) => {
      const parents = new Map(), calls = new Map();
      let current = {conversation:toml}, begun, size, turn, extension, queue = Promise.resolve();

      const tell = (id, hook_event_name, more) => queue = queue.then(() => run({
        hook_event_name, cwd: directory, session_id: parents.get(id) ?? id, agent_id: parents.get(id) && id,
        transcript_path: resolve({config:toml}, process.env.OPENCODE_DB || "opencode.db", id), context_window: { context_window_size: size }, ...more,
      }));
      const about = async (id) => (await client.session.get({ path: { id } })).data;
      const say = async (id, text) =>
        client.session.promptAsync({ path: { id }, body: { agent: (await about(id))?.agent, parts: [{ type: "text", text }] } });

      const ring = async (line) => {
        if (turn) return;
        if (!current) {
          current = (await client.session.create({ body: {} })).data.id;
          await client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: current } } });
        }
        await say(current, JSON.parse(line).message.content);
      };
      createServer((input) => createInterface({ input }).on("line", (line) => ring(line).catch(() => {})).on("error", () => {}))
        .on("error", () => {}).listen({inbox:toml}).unref();

      const end = async (id, ended) => {
        if (ended.error) await tell(id, "StopFailure", { error: ended.error });
        else if (ended.isCut) await tell(id, "Interrupt");
        else {
          const [last] = (await client.session.messages({ path: { id }, query: { limit: 1 } })).data ?? [];
          const words = last?.parts.flatMap((part) => part.type === "text" ? part.text : []).join("\n");
          extension = (await tell(id, "Stop", { last_assistant_message: words })).additionalContext;
          if (extension) return say(id, extension).finally(() => { if (turn === ended) turn = undefined; });
        }
        if (turn === ended) turn = undefined;
      };

      return {
        "chat.params": async (input) => { if (input.sessionID === current && input.agent !== "title") size = input.model.limit?.context; },
        "chat.message": async ({ sessionID: id }, { message, parts }) => {
          const session = await about(id), text = parts.flatMap((part) => part.text ?? []).join("\n");
          if (session?.parentID) return void parents.set(id, parents.get(session.parentID) ?? session.parentID);
          [current, turn] = [id, {}];
          if (text === extension) return;
          const source = session?.tokens?.input ? "resume" : begun ? "clear" : "startup";
          const answers = begun === id ? [] : [await tell(id, "SessionStart", { source })];
          begun = id;
          answers.push(await tell(id, "UserPromptSubmit", { prompt: text }));
          const added = answers.flatMap((answer) => answer.additionalContext ?? []).join("\n");
          if (added) parts.push({ id: `${parts.at(-1).id}f`, sessionID: id, messageID: message.id, type: "text", text: added, synthetic: true });
        },
        "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
          calls.set(callID, { tool_name: tool, tool_input: args });
          const reason = (await tell(sessionID, "PreToolUse", calls.get(callID))).permissionDecisionReason;
          if (reason) throw new Error(reason);
        },
        "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
          calls.delete(callID);
          if (typeof result?.output !== "string") return;
          const text = (await tell(sessionID, "PostToolUse", { tool_name: tool, tool_input: args, tool_response: result.output })).additionalContext;
          if (text) result.output += `\n\n${text}`;
        },
        "experimental.session.compacting": async ({ sessionID }) => void await tell(sessionID, "PreCompact"),
        event: async ({ event: { type, properties: it } }) => {
          const id = it?.sessionID;
          if (type === "permission.asked" || type === "question.asked") await tell(id, "PermissionRequest", calls.get(it.tool?.callID));
          else if (type === "session.compacted") await tell(id, "PostCompact");
          else if (id !== current || !turn || turn.isOver) return;
          else if (type === "permission.replied") turn.isCut = it.reply === "reject";
          else if (type === "session.error" && it.error?.name === "MessageAbortedError") turn.isCut = true;
          else if (type === "session.error") turn.error = [it.error?.data?.statusCode, it.error?.data?.message ?? it.error?.name].join(" ");
          else if (type === "session.status" && it.status.type === "retry" && it.status.next > Date.now() + 60000) {
            // It would sit out a usage limit as if at work, and nobody would be told.
            turn.error = `429 ${it.status.message}; try again in ${Math.round((it.status.next - Date.now()) / 1000)}s`;
            await client.session.abort({ path: { id } });
          } else if (type === "session.idle") {
            turn.isOver = true;
            await end(id, turn).catch(() => { turn = undefined; });
          }
        },
      };
    };

hooks: {dialect: opencode}

doorbell: inbox
interrupt: [Escape, Escape]
mail_limit: 30000
connects: true

known_title: '^(OpenCode$|OC \| )'
screens:
  - {is: working, match: '^ *╹▀+.*\n.*esc (again to )?interrupt.*(\n.*){0,2}\z'}
  - {is: idle, match: '^ *╹▀+.*(\n.*){0,40}\z'}
  - {is: blocked, detail: permission, match: '┃ +Allow once .*(\n.*){0,5}\z'}
  - {is: blocked, detail: question, match: '┃.*esc dismiss.*(\n.*){0,4}\z'}
input:
  empty: '^ *┃.*\n *┃  ‸(Ask anything.*|( {20}.*)?)\n *┃( {20}.*)?\n *┃  \S.*\n *╹'
  draft: '^ *┃.*‸.*(\n *┃.*)*\n *╹'

outages:
  limit: '(?i)\b429\b|usage limit|rate.limit|quota'
  login: '(?i)\b401\b|authentication|API key'
  hint: Run `opencode auth login`.
