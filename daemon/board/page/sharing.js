// Where work meets other work: coming conflicts, shared paths and outside work.

import { agent, code, count, element, empty, link, linked, more, notice, pager, panel, pill, row, time } from "./parts.js";
import { route, tab } from "./route.js";

const PATHS_SHOWN = 4;
const LISTS = {
  conflicts: ["Coming conflicts", conflict, "None that a trial merge finds"],
  shared: ["Shared paths", shared, "No two proposals are side by side on a path"],
  outside: ["Outside work", branch, "No branch of the remote is outside the ledger"],
};

export function sharing(view) {
  const { state, search } = route();
  const isOne = Object.hasOwn(LISTS, state);
  const lists = (isOne ? [state] : Object.keys(LISTS)).map((name) => {
    const [[heading, draw, none], list] = [LISTS[name], view[name]];
    const aside = !isOne && more(list, tab("sharing", { state: name }));
    const problem = list.problem && notice("stuck", `This list may be incomplete: ${list.problem}`);
    return panel(heading, aside, problem, list.items.map(draw), !list.total && !problem && empty(search ? "Nothing matches" : none));
  });
  return [isOne && pager(view[state]), lists, isOne && pager(view[state], "foot")];
}

export function conflict({ kind, message, between, sides = [] }) {
  const side = ({ place, lines }, at) => element("figure",
    element("figcaption", link(between[at]), code(place)),
    element("pre", lines.map((line) => line.replace(/^> /, "")).join("\n") || "(no lines)"));
  return element("div.conflict",
    element("div.line", element("p", linked(message)), pill(kind === "conflict" ? "stuck" : "waiting", kind)),
    sides.some(({ lines }) => lines.length) && element("div.sides", sides.map(side)));
}

function shared({ path, total, items }) {
  return element("div.shared", { key: path },
    element("div.line", element("bdi.path", path), more({ total, items }, tab("paths", { search: path }))), items.map(row));
}

export function branch(it) {
  const paths = it.paths.slice(0, PATHS_SHOWN);
  return element("div.outside", { key: it.branch },
    element("div.line", element("bdi.path", it.branch), agent(it.author), time(it.active_at)),
    element("p.about", element("bdi", it.title), it.fixes.map((id) => [" · fixes ", link(id)])),
    element("div.claims", paths.map(code), it.files > paths.length && `of ${count(it.files, "file")}`));
}
