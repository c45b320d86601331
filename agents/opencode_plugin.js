// Written by `workledger setup opencode`, which replaces it. OpenCode has no command hooks, so this plugin runs
// WorkLedger's, and speaks to it as Claude Code would.
import { execFile } from "node:child_process"

const HOOK = __HOOK__
const TOOLS = new RegExp(__TOOLS__)

export const WorkLedger = async ({ client, directory }) => {
  const sessions = new Map() // by id, the promise of { identity, briefing }
  const notes = new Map() // by call, what the hook said before the tool ran

  async function runHook(name, fields) {
    const { error, output, complaint } = await new Promise((resolve) => {
      const finish = (error, output, complaint) => resolve({ error, output, complaint })
      const { stdin } = execFile("sh", ["-c", HOOK], { cwd: directory }, finish)
      stdin.on("error", () => {}) // without workledger, nothing reads it
      stdin.end(JSON.stringify({ hook_event_name: name, cwd: directory, ...fields }))
    })
    if (error?.code === 2) return { permissionDecision: "deny", permissionDecisionReason: complaint }
    const { systemMessage, hookSpecificOutput } = JSON.parse(output.trim() || "{}")
    return { additionalContext: systemMessage ?? complaint, ...hookSpecificOutput }
  }

  async function begin(id) {
    const parent = (await client.session.get({ path: { id } })).data?.parentID
    const identity = parent ? { ...(await session(parent)).identity, agent_id: id } : { session_id: id }
    const reply = await runHook(parent ? "SubagentStart" : "SessionStart", identity)
    return { identity, briefing: reply.additionalContext }
  }

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, begin(id))
    return sessions.get(id)
  }

  async function end(id) {
    const { identity } = await sessions.get(id)
    sessions.delete(id)
    await runHook(identity.agent_id ? "SubagentStop" : "SessionEnd", identity)
  }

  async function aroundTool(name, call, given) {
    const { filePath, oldString, newString, replaceAll, patchText, ...others } = given
    const edit = { file_path: filePath, old_string: oldString, new_string: newString, replace_all: replaceAll }
    const input = { ...edit, command: patchText, ...others }
    const { identity } = await session(call.sessionID)
    return runHook(name, { ...identity, tool_name: call.tool, tool_input: input, tool_use_id: call.callID })
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = sessionID && (await session(sessionID)).briefing
      if (briefing) system.push(briefing)
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (!sessionID) return
      env.OPENCODE_SESSION_ID = (await session(sessionID)).identity.session_id
      env.OPENCODE_SUBAGENT_ID = sessionID
    },
    "tool.execute.before": async (call, { args }) => {
      const isOurs = call.tool.startsWith("workledger_") // the MCP server is not told who calls it
      if (!isOurs && !TOOLS.test(call.tool)) return
      const verdict = await aroundTool("PreToolUse", call, args)
      if (verdict.permissionDecision === "deny") throw new Error(verdict.permissionDecisionReason)
      if (isOurs) Object.assign(args, verdict.updatedInput)
      else if (verdict.additionalContext) notes.set(call.callID, verdict.additionalContext)
    },
    "tool.execute.after": async (call, result) => {
      if (!TOOLS.test(call.tool)) return
      const said = [notes.get(call.callID), (await aroundTool("PostToolUse", call, call.args)).additionalContext]
      notes.delete(call.callID)
      for (const text of said.filter(Boolean)) result.output += `\n\n${text}`
    },
    event: async ({ event }) => {
      const id = event.type === "session.idle" && event.properties.sessionID
      if (sessions.has(id) && (await sessions.get(id)).identity.agent_id) await end(id)
    },
    dispose: () => Promise.all([...sessions.keys()].map(end)),
  }
}
