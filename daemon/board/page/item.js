// One proposal or gap in full.

import { advice } from "./attention.js";
import { progressOf } from "./gaps.js";
import { agent, code, command, element, events, labels, link, linked, notice, pill, row, time } from "./parts.js";
import { to } from "./route.js";
import { conflict } from "./sharing.js";

const OUTCOMES = { lapsed: "lease ran out", paused: "agent exited", returned: "rejected at no cost" };
const capital = (text) => text[0].toUpperCase() + text.slice(1);

export function item(found, close) {
  const isGap = found.id.startsWith("G");
  const waits = isGap ? [found.why_not_ready].filter(Boolean) : found.waiting_on.map((wait) => wait.message);
  return [
    heading([element("span.id", found.id), pill(found.standing ?? found.state)], found.title, close),
    found.problems.map((text) => notice("stuck", text)),
    found.attention?.map((it) => element("div.notice", { "data-state": it.kind === "land" ? "ready" : "stuck" }, advice(it))),
    waits.map((text) => notice("waiting", linked(capital(text)))),
    fields(isGap ? gapFields(found) : proposalFields(found)),
    section("Coming conflicts", found.conflicts?.map(conflict)),
    section("Attempts", found.attempts?.toReversed().map(attempt)),
    section("Description", found.body_text && prose(found.body_text)),
    section("Children", found.children?.map(row)),
    section("Notes", found.notes.map(remark)),
    isGap ? section("As it was imported", found.source && fields(Object.entries(found.details))) : bodies(found),
    section("History", events(found.history.toReversed(), { named: false })),
    element("div.commands", command(`workledger show ${found.id}`)),
  ];
}

export function missing(id, message, close) {
  return [heading(element("span.id", id), "This cannot be shown", close), notice("stuck", message)];
}

function heading(labels, title, onClick) {
  const close = element("button.close", { type: "button", onClick, "aria-label": "Close" }, "×");
  return [element("div.meta", labels, close), element("h2", element("bdi", title))];
}

function proposalFields(it) {
  const milestone = it.milestone ? it.milestones[it.milestone - 1] : "publish the interface";
  const isLinked = it.waiting_on.length + it.dependents.length > 0;
  const isReviewed = it.state === "submitted" && (it.verifiers > 1 || it.approvals > 0);
  return [
    ["Author", agent(it.author)],
    ["Builder", it.builder && agent(it.builder)],
    ["Lease ends", it.lease_expires && time(it.lease_expires)],
    ["Serves", it.run && [it.run, ...it.key_results].join(" · ")],
    ["Priority", String(it.priority)],
    ...kinds(it),
    ["Milestone", (it.milestones.length > 1 || !it.milestone) && `${it.milestone} of ${it.milestones.length}: ${milestone}`],
    ["Failures", it.failures > 0 && `${it.failures} of ${it.max_attempts} allowed`],
    ["Approvals", isReviewed && `${it.approvals} of ${it.verifiers}`],
    ["Paths", it.paths.map(code)],
    ["Stance", it.stance !== "default" && it.stance],
    ["Beside", it.beside.map(link)],
    ["Provides", it.provides.map(code)],
    ["Needs", it.needs.map(code)],
    ["After", it.after.map(link)],
    ["Builds on", link(it.on?.id)],
    ["Holds up", it.dependents.map(link)],
    ["Graph", isLinked && element("a.more", { href: to({ view: "graph", search: it.id }) }, "See its dependencies")],
    ["Fixes", it.fixes.map(link)],
    ["Supersedes", it.supersedes.map(link)],
    ["Checks", it.required_checks.map(code)],
    ["Saved edits", it.saved_edits && command(it.saved_edits.restore)],
  ];
}

function gapFields(it) {
  const blocker = ({ id, source, state }) => element("span", id ? link(id) : source, state !== "open" && ` (${state})`);
  const children = element("a.more", { href: to({ view: "gaps", parent: it.id }) }, "List them");
  return [
    ["Reported by", it.reporters.map(agent)],
    ["Priority", String(it.priority)],
    ...kinds(it),
    ["Children", it.progress && [progressOf(it.progress), children]],
    ["Paths", it.paths.map(code)],
    ["Fix", link(it.proposal)],
    ["Blocks", [...it.blocks, ...it.dependents].map(link)],
    ["Source", it.source && code(it.source)],
    ["Depends on", it.depends_on.filter(({ type }) => type === "blocks").map(blocker)],
    ["Closed as", it.close_reason],
  ];
}

const kinds = (it) => [["Type", it.type], ["Labels", labels(it.labels)], ["Parent", link(it.parent)]];

function attempt(it) {
  const tone = it.outcome === "accepted" ? "done" : it.outcome === "paused" ? "waiting" : "stuck";
  return element("div.remark", { key: it.attempt },
    element("div.meta", `${it.attempt}`, agent(it.builder), it.outcome && pill(tone, OUTCOMES[it.outcome] ?? it.outcome),
      element("span.when", "last active ", time(it.last_activity))),
    fields([
      ["Branch", it.branch && code(it.branch)],
      [it.landed ? "Landed as" : "Commit", (it.landed ?? it.commit) && code((it.landed ?? it.commit).slice(0, 10))],
      ["Worktree", it.worktree_gone ? "gone" : it.worktree && code(it.worktree)],
    ]));
}

function remark(entry) {
  return element("div.remark",
    element("div.meta", agent(entry.agent), entry.outcome && pill("stuck", OUTCOMES[entry.outcome] ?? entry.outcome),
      element("span.when", time(entry.time))),
    prose(entry.text));
}

function bodies({ rejections, interfaces, unit }) {
  const file = (name, content) => element("details", element("summary", name), element("pre", content));
  return [
    section("Setbacks", rejections.map(remark)),
    interfaces.map(({ name, version, stub, document, sources }) =>
      section(`${name}, version ${version}${stub ? " (stub)" : ""}`,
        [file("INTERFACE.md", document), sources.map((source) => file(source.path, source.content))])),
    section("Work Unit", unit && file("The document", JSON.stringify(unit, null, 2))),
  ];
}

const isFilled = (content) => (Array.isArray(content) ? content.length > 0 : Boolean(content));
const section = (title, content) => isFilled(content) && element("section", element("h3", title), content);

function fields(pairs) {
  return element("dl", pairs.map(([label, value]) =>
    isFilled(value) && [element("dt", label.replaceAll("_", " ")), element("dd", [value])]));
}

/** Markdown's headings and code are set off. The rest stays as it was typed: no link or image is made. */
function prose(text) {
  const inline = (words) => words.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? code(part) : part));
  const outside = (words) => words.split(/^#{1,6} (.*)$/m).map((part, at) =>
    part.trim() && element(at % 2 ? "h4" : "p", inline(part.replace(/^\n+/, "").trimEnd())));
  return element("div.prose", text.split(/^```.*\n?/m).map((part, at) => (at % 2 ? element("pre", part) : outside(part))));
}
