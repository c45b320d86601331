// The pieces that views are built from. Text becomes text nodes and nothing is ever parsed as HTML.

import { h } from "./preact.mjs";
import { changed, route } from "./route.js";

const COPIED_MILLISECONDS = 1500;
const PROGRESS = ["done", "submitted", "building", "ready", "waiting", "stuck"];
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const EVENT_STATES = {
  proposed: "ready", taken: "building", submitted: "submitted", approved: "submitted", accepted: "done",
  published: "done", key_result: "done", gap_closed: "done", refused: "stuck", attempt_ended: "stuck",
  gap_opened: "waiting", blocked: "waiting", intervened: "waiting", reopened: "stuck", rework: "stuck", landed: "done",
};
const EVENT_WORDS = {
  founded: "created the ledger", taken: "took", attempt_ended: "ended an attempt at", key_result: "judged a key result of",
  gap_opened: "opened", gap_closed: "closed", gap_reported: "reported", noted: "left a note on", refused: "was refused",
  run_started: "started", run_ended: "ended", reasoned: "gave reasons for", published: "published the interface of",
  stance: "set the stance of", started_on: "chose a base for", handed_over: "handed over", rework: "asked for rework on",
  landed: "saw the landing of", withdrawn: "withdrew", intervened: "intervened in", ordered: "changed the order of",
  blocked: "added a need to", gap_amended: "amended", gap_reopened: "reopened", upgraded: "upgraded the ledger",
  member_removed: "removed a member",
};

/** `element("a.card.wide", {href}, ...children)`. Attributes and children that are false or null are left out. */
export function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const given = Object.entries(children[0]?.constructor === Object ? children.shift() : {});
  const attributes = Object.fromEntries(given.filter(([, value]) => value));
  return h(tag, { class: classes.join(" ") || undefined, ...attributes }, ...children);
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const dot = (state) => element("span.dot", { "data-state": state, title: state });
export const pill = (state, text = state) => element("span.pill", { "data-state": state }, text.replaceAll("_", " "));
export const opening = (id) => ({ href: changed({ open: id }) });
export const empty = (title, advice) => element("div.empty", element("strong", title), advice && element("p", advice));
export const sum = (counts) => Object.values(counts).reduce((total, each) => total + each, 0);
export const title = (item) => element("a.title", opening(item.id), element("bdi", item.title));
export const notice = (state, ...text) => element("p.notice", { "data-state": state }, text);
export const labels = (names) => names.map((name) => element("bdi.label", name));
export const code = (text) => element("code", text);

export function link(id) {
  return /^[PG]\d+$/.test(id) ? element("a.id", opening(id), id) : id && element("span.id", id);
}

/** One of the ledger's own messages, in which an id is a link and a command is code. */
export function linked(message) {
  const withLinks = (words) => words.split(/(?<![\w/])([PG]\d+)(?![\w/])/).map((part, at) => (at % 2 ? link(part) : part));
  return message.split(/`(workledger [^`]+)`/).map((part, at) => (at % 2 ? code(part) : withLinks(part)));
}

export function agent(name) {
  const letters = [...name];
  const hue = letters.reduce((mixed, letter) => (mixed * 31 + letter.codePointAt(0) * 137) % 360, 7);
  const avatar = element("span.avatar", { "aria-hidden": "true", style: { "--hue": hue } }, letters[0]);
  return element("span.agent", { title: name }, avatar, element("bdi", name));
}

export function time(moment) {
  return element("time", { datetime: moment, title: new Date(moment).toLocaleString() }, relative(moment));
}

function relative(moment) {
  const seconds = (Date.parse(moment) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? RELATIVE.format(Math.trunc(seconds / size), unit) : "now";
}

export function panel(title, aside, ...children) {
  return element("section.panel", element("div.head", element("h2", title), aside), children);
}

/** A link to the whole of a list, or only its length where all of it is shown. */
export function more({ total, items }, href) {
  return total > 0 && element("a.more", { href }, total > items.length ? `All ${number(total)}` : element("span.count", total));
}

export function nothing(what, ...advice) {
  const { search, state, label, parent } = route();
  const isNarrowed = search || state || label || parent;
  return element("div.panel", isNarrowed ? empty("Nothing matches", "Try other words or another filter.") : empty(what, advice));
}

/** A command, and a button that copies it. */
export function command(text) {
  async function copy({ currentTarget: button }) {
    getSelection().selectAllChildren(button.previousSibling); // for a browser that refuses to copy
    button.dataset.said = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Selected");
    setTimeout(() => delete button.dataset.said, COPIED_MILLISECONDS);
  }
  return element("span.command", code(text), element("button", { type: "button", onClick: copy, "aria-label": `Copy ${text}` }));
}

/** A bar of `{state: count}`. */
export function meter(counts) {
  return element("div.meter", { "aria-hidden": "true" }, PROGRESS.map((state) =>
    counts[state] > 0 && element("span", { "data-state": state, style: { flexGrow: counts[state] } })));
}

/** A proposal or gap in brief, with why it waits or where it is being built. */
export function row(item) {
  const place = item.branch && [element("bdi.branch", item.branch), " · active ", time(item.active_at)];
  return element("a.row", { key: item.id, ...opening(item.id) }, element("span.id", item.id),
    element("div.title", element("bdi", item.title), (item.why || place) && element("p.about", item.why || place)),
    item.flagged && pill("stuck", "flagged"), item.agent && agent(item.agent), pill(item.state));
}

/** Each row is its key, then its cells. */
export function table(kind, headings, rows) {
  const head = element("thead", element("tr", headings.map((heading) => element("th", heading))));
  const body = element("tbody", rows.map(([key, ...cells]) => element("tr", { key }, cells.map((it) => element("td", [it])))));
  return element("div.panel", element(`table.${kind}`, head, body));
}

export function choice(fields, label, total, isChosen) {
  return element("a", { key: label, href: changed({ ...fields, page: "" }), "aria-current": isChosen && "true" },
    element("bdi", label), element("span.count", number(total)));
}

/** A choice of one state, from `{state: count}`. The first choice, `all`, is a label and a count. */
export function filters(all, counts, chosen) {
  return element("nav.filters", { "aria-label": "Filter" }, choice({ state: "" }, ...all, !chosen),
    Object.entries(counts).map(([state, total]) => choice({ state }, state.replaceAll("_", " "), total, state === chosen)));
}

/** It stands above a list, near the keyboard's start. The one at the foot hands the focus to that. */
export function pager({ total, page, size }, place = "head") {
  const step = (label, rel, to, isPossible) => {
    const onClick = () => document.querySelector(`main .pager [rel=${rel}]`).focus({ preventScroll: true });
    return element("a", { rel, onClick, href: changed({ page: isPossible ? to : page }), "aria-disabled": !isPossible && "true" }, label);
  };
  const [first, last] = [page * size + 1, Math.min((page + 1) * size, total)];
  return total > size && element("nav.pager", { "aria-label": place === "head" ? "Pages" : "Pages, again" },
    `${number(first)}–${number(last)} of ${number(total)}`,
    step("Previous", "prev", page - 1, page > 0), step("Next", "next", page + 1, last < total));
}

export function events(items, { named = true } = {}) {
  return element("ol.events", items.map((event) => {
    const words = (EVENT_WORDS[event.event] ?? event.event).replace(event.subject ? "" : / in$/, "");
    const subject = named ? event.event !== "refused" && link(event.subject) : event.subject && "it";
    // One approval may not be enough, and acceptance is an event of its own.
    const summary = event.event === "approved" ? event.summary.replace(/^Accepted/, "Approved") : event.summary;
    const about = [event.title, summary].filter(Boolean).map((text) => element("bdi", text));
    return element("li", { key: event.number }, dot(EVENT_STATES[event.event] ?? "withdrawn"),
      element("div", element("p", element("bdi.who", event.agent), ` ${words} `, subject), element("p.about", about)),
      time(event.time));
  }));
}
