// Work by state, held paths, refusals and the timeline.

import { agent, code, count, dot, element, events, filters, labels, linked, nothing, notice, number, opening, pager, pill,
  sum, table, time, title } from "./parts.js";
import { changed, route } from "./route.js";

const COLUMNS = ["waiting", "ready", "building", "submitted", "stuck", "done", "withdrawn"];
const paged = (view, list) => [pager(view), list, pager(view, "foot")];

export function work(view) {
  const choices = filters(["All", sum(view.counts)], view.counts, view.columns ? "" : route().state);
  if (!sum(view.counts) || view.total === 0) {
    return [choices, nothing("No work yet", "Connect your agents with ", code("workledger setup"))];
  }
  if (!view.columns) return [choices, paged(view, element("div.cards", view.items.map(card)))];
  const isShown = (state) => view.counts[state] || !["stuck", "withdrawn"].includes(state);
  const columns = COLUMNS.filter(isShown).map((state) => {
    const more = view.counts[state] - view.columns[state].length;
    return element("section.column", { key: state, "aria-label": state },
      element("h2", dot(state), state, element("span.count", number(view.counts[state]))),
      view.columns[state].map(card),
      more > 0 && element("a.more", { href: changed({ state }) }, `${number(more)} more`));
  });
  return [choices, element("div.columns", columns)];
}

function card(item) {
  return element("a.card", { key: item.id, ...opening(item.id) },
    element("div.meta", element("span.id", item.id), item.priority < 2 && pill("stuck", `priority ${item.priority}`),
      item.flagged && pill("stuck", "flagged"), time(item.active_at)),
    element("bdi.title", item.title),
    item.why && element("bdi.about", item.why),
    element("div.claims", item.claims.map(code), item.more_claims > 0 && `+${item.more_claims}`, labels(item.labels)),
    item.branch && element("bdi.branch", item.branch),
    element("div.meta", agent(item.agent), item.unblocks > 0 && element("span", `unblocks ${number(item.unblocks)}`)));
}

export function paths(view) {
  const none = !view.asked && nothing("Nobody holds a path", "A live proposal holds its paths until it is done.");
  return [held(view.asked), view.total ? paged(view, pathTable(view.items)) : none];
}

/** The answer of `who`, for a search that is a path. */
export function held(asked) {
  if (!asked) return null;
  if (asked.is_shared) return notice("ready", code(asked.path), " is a shared file in the settings, so it needs no claim.");
  if (!asked.holders) return notice("ready", "No proposal holds ", code(asked.path), ", read as a path from the root of the repository.");
  return notice("waiting", code(asked.path), ` is held, whole or in part, by ${count(asked.holders, "proposal")}.`);
}

export function pathTable(items) {
  return table("paths", ["Path", "Held by", "", "Agent", "State"], items.map((it) => {
    const cut = it.path.lastIndexOf("/") + 1;
    const path = element("bdi.path", element("span", it.path.slice(0, cut)), it.path.slice(cut));
    return [`${it.id} ${it.path}`, path, element("span.id", it.id), title(it), agent(it.agent), pill(it.state)];
  }));
}

export function refusals(view) {
  const choices = filters(["All", sum(view.counts)], view.counts, route().state);
  return [choices, view.total ? paged(view, refusalTable(view.items))
    : nothing("Nothing was refused", "Duplicate, overlapping and unasked-for work shows here.")];
}

export function refusalTable(items) {
  return table("refusals", ["Rule", "Proposal", "Agent", "When"], items.map((refusal) => [
    refusal.number,
    pill(refusal.code === "overlap" ? "waiting" : "stuck", refusal.code),
    [element("bdi.title", refusal.title), element("p.about", linked(refusal.message))],
    agent(refusal.agent),
    time(refusal.time),
  ]));
}

export function timeline(view) {
  return view.total ? element("div.stack.timeline", paged(view, element("div.panel", events(view.items))))
    : nothing("Nothing yet");
}
