// What needs a person, why, and the commands to copy.

import { command, element, filters, linked, link, nothing, pager, pill, sum, title } from "./parts.js";
import { route } from "./route.js";

const TONES = { stuck: "stuck", cycle: "stuck", conflict: "stuck", review: "submitted", land: "ready" };

export function attention(view) {
  const choices = view.total + sum(view.counts) > 0 && filters(["All", sum(view.counts)], view.counts, route().state);
  if (!view.total) return [choices, nothing("Nothing needs a person", "Stuck work, reviews and unclaimed needs show here.")];
  return [choices, pager(view), element("div.panel", view.items.map(wanted)), pager(view, "foot")];
}

export function wanted(item) {
  return element("div.wanted", { key: `${item.kind} ${item.id} ${item.next[0]}` },
    element("div.line", link(item.id), title(item), pill(TONES[item.kind] ?? "waiting", item.kind)), advice(item));
}

export function advice({ why, next }) {
  return [element("p.about", linked(why)), element("div.commands", next.map(command))];
}
