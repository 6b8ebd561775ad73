# The keys are described in config/reference/harness.yaml.
title: pi
command: [pi]
install: npm install -g @earendil-works/pi-coding-agent
tested_with: 1.11.0
config: [$PI_CODING_AGENT_DIR, $HOME/.pi/agent]
# Its auth.json may name commands, so the sandbox gets only a copy of that.
sandbox: {write: [sessions/]}

start: [--session-id, "{uuid}"]
resume: [--session-id, "{conversation}"]
suspends: true

args: [-e, "{files}/fleet.js", --append-system-prompt, "{files}/prompt.md"]
model: [--model, "{model}"]
effort: [--thinking, "{effort}"]
env: {PI_PROGRAM_STATUS: "1"}

files:
  "{files}/prompt.md": "{prompt}"
  "{files}/fleet.js": |
    // Written by fleet. Tells `fleet hook` of pi's events in Claude Code's JSON, and listens for fleet's ring.
    import { execFile } from "node:child_process";
    import { rmSync } from "node:fs";
    import { createServer } from "node:net";
    import { homedir } from "node:os";
    import { createInterface } from "node:readline";
    import { fileURLToPath } from "node:url";

    const tell = (ctx, hook_event_name, more) => new Promise((done) => {
      const hook = execFile({fleet:toml}, ["hook", {harness:toml}], { timeout: 20000 }, (error, printed, complaint) => {
        if (error?.code === 2) done({ permissionDecisionReason: complaint });
        else try { done(JSON.parse(printed).hookSpecificOutput ?? {}); } catch { done({}); }
      });
      hook.stdin.on("error", () => {}).end(JSON.stringify({
        hook_event_name, cwd: ctx.cwd, session_id: ctx.sessionManager.getSessionId(),
        transcript_path: ctx.sessionManager.getSessionFile(),
        context_window: { context_window_size: ctx.model?.contextWindow }, ...more,
      }));
    });
    // The path as pi's tools take it.
    const meant = (path) => path.replace(/^@/, "").replace(/^~(?=\/|$)/, homedir).replace(/^file:\/\/.*/, (url) => fileURLToPath(url));
    const call = ({ toolName, input }) =>
      ({ tool_name: toolName, tool_input: typeof input?.path === "string" ? { ...input, path: meant(input.path) } : input });
    const notice = (content) => ({ customType: "fleet", content, display: false });

    export default function (pi) {
      let source, inbox, last;
      pi.registerMcpServer("fleet", { command: {fleet:toml}, args: ["mcp"], exposure: "direct", timeout: 86400 });

      pi.on("session_start", ({ reason }, ctx) => {
        const hasPast = ctx.sessionManager.getEntries().some((entry) => entry.message?.role === "user");
        source = reason === "new" ? "clear" : hasPast ? "resume" : "startup";
        rmSync({inbox:toml}, { force: true });
        const ring = (line) => { try { if (ctx.isIdle()) pi.sendUserMessage(JSON.parse(line).message.content); } catch {} };
        inbox = createServer((socket) => createInterface({ input: socket }).on("line", ring).on("error", () => {}));
        inbox.on("error", () => {}).listen({inbox:toml}).unref();
      });
      pi.on("session_shutdown", () => void inbox?.close());

      pi.on("before_agent_start", async (event, ctx) => {
        const answers = source ? [await tell(ctx, "SessionStart", { source })] : [];
        source = undefined;
        answers.push(await tell(ctx, "UserPromptSubmit", { prompt: event.prompt }));
        const text = answers.flatMap((answer) => answer.additionalContext ?? []).join("\n");
        if (text) return { message: notice(text) };
      });
      pi.on("tool_call", async (event, ctx) => {
        const reason = (await tell(ctx, "PreToolUse", call(event))).permissionDecisionReason;
        if (reason) return { block: true, reason };
      });
      pi.on("tool_result", async (event, ctx) => {
        const text = (await tell(ctx, "PostToolUse", { ...call(event), tool_response: event.content.map((part) => part.text) })).additionalContext;
        if (text) return { content: [...event.content, { type: "text", text }] };
      });
      pi.on("message_end", (event) => { if (event.message.role === "assistant") last = event.message; });
      pi.on("agent_before_settle", async (event, ctx) => {
        if (event.outcome === "error") await tell(ctx, "StopFailure", { error: last?.errorMessage });
        if (event.outcome !== "completed") return;
        const words = last?.content.flatMap((part) => part.text ?? []).join("\n");
        const text = (await tell(ctx, "Stop", { last_assistant_message: words })).additionalContext;
        if (text) return { entries: [...event.entries, { type: "custom_message", ...notice(text) }], continue: true };
      });
      pi.on("session_before_compact", async (_, ctx) => void await tell(ctx, "PreCompact"));
      pi.on("session_compact", async (_, ctx) => void await tell(ctx, "PostCompact"));
    }

hooks: {dialect: pi}

doorbell: inbox
mail_limit: 30000
connects: true

status_app: pi
known_title: '^π - '
screens:
  - {is: blocked, detail: trust, match: '^ Trust project folder\?(\n.*){1,22}\n─+\z'}
  - {is: working, match: '^── [⠁-⣿] .*(\n.*){1,14}\z'}
  - {is: idle, match: '^─+\n(.*\n){1,12}─+\n[~/].*(\n.*){1,3}\z'}
input:
  empty: '^─.*\n‸\n─'
  draft: '^─.*\n([^─].*\n|\n)*?.*‸.*\n([^─].*\n|\n)*─'

outages:
  limit: '(?i)\b429\b|usage limit|rate.limit|quota'
  login: '(?i)\b401\b|authentication|/login'
  hint: Run /login in one of their panes.
