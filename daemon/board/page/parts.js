// The pieces that views are built from. Text becomes text nodes and nothing is ever parsed as HTML.

import { changed } from "./route.js";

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
  landed: "saw the landing of",
};

/** `element("a.card.wide", {href}, ...children)`. Children that are false, null or empty are left out. */
export function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [attribute, value] of Object.entries(children.shift())) {
      if (value) node.setAttribute(attribute, value);
    }
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const dot = (state) => element("span.dot", { "data-state": state, title: state });
export const pill = (state, text = state) => element("span.pill", { "data-state": state }, text);
export const opening = (id) => ({ href: changed({ open: id }) });
export const empty = (title, advice) => element("div.empty", element("strong", title), element("p", advice));
export const code = (text) => element("code", text);

export function link(id) {
  return /^[PG]\d+$/.test(id) ? element("a.id", opening(id), id) : id && element("span.id", id);
}

/** One of the ledger's own messages, in which an id is a link. */
export function linked(message) {
  return message.split(/(?<![\w/])([PG]\d+)(?![\w/])/).map((part, at) => (at % 2 ? link(part) : part));
}

export function agent(name) {
  const letters = [...name];
  const avatar = element("span.avatar", { "aria-hidden": "true" }, letters[0]);
  avatar.style.setProperty("--hue", letters.reduce((hue, letter) => (hue * 31 + letter.codePointAt(0) * 137) % 360, 7));
  return element("span.agent", { title: name }, avatar, element("bdi", name));
}

export function time(moment) {
  return element("time", { datetime: moment, title: new Date(moment).toLocaleString() }, relative(moment));
}

export function relative(moment) {
  const seconds = (Date.parse(moment) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? RELATIVE.format(Math.trunc(seconds / size), unit) : "now";
}

export function panel(title, aside, ...children) {
  return element("section.panel", element("div.head", element("h2", title), aside), children);
}

/** A proposal on one line. */
export function row(item) {
  return element("a.row", opening(item.id), element("span.id", item.id), element("bdi.title", item.title),
    item.flagged && pill("stuck", "flagged"), agent(item.agent), pill(item.state));
}

export function table(kind, headings, rows) {
  const head = element("thead", element("tr", headings.map((heading) => element("th", heading))));
  const body = element("tbody", rows.map((cells) => element("tr", cells.map((cell) => element("td", [cell])))));
  return element("div.panel", element(`table.${kind}`, head, body));
}

/** A choice of one state, from `{state: count}`. The first choice, `all`, is a label and a count. */
export function filters(all, counts, chosen) {
  const choice = (state, label, total) =>
    element("a", { href: changed({ state, page: "" }), "aria-current": state === chosen && "true" },
      label, element("span.count", number(total)));
  return element("nav.filters", { "aria-label": "Filter" }, choice("", ...all),
    Object.entries(counts).map(([state, total]) => choice(state, state, total)));
}

export function pager({ total, page, size, first }) {
  const step = (label, to, possible) => element("a", { href: possible && changed({ page: to }) }, label);
  return total > size && element("nav.pager", { "aria-label": "Pages" },
    `${number(first + 1)}–${number(Math.min(first + size, total))} of ${number(total)}`,
    step("Previous", page - 1, page > 0), step("Next", page + 1, first + size < total));
}

export function events(items, { named = true } = {}) {
  return element("ol.events", items.map((event) => {
    const words = EVENT_WORDS[event.event] ?? event.event.replaceAll("_", " ");
    const subject = named ? event.event !== "refused" && link(event.subject) : event.subject && "it";
    const about = [event.title, event.summary].filter(Boolean).map((text) => element("bdi", text));
    return element("li", dot(EVENT_STATES[event.event] ?? "withdrawn"),
      element("div", element("p", element("bdi.who", event.agent), ` ${words} `, subject), element("p.about", about)),
      time(event.time));
  }));
}
