// The first page: what needs a person, what is under way and what is wanted. With a search, what that finds.

import { wanted } from "./attention.js";
import { gapTable } from "./gaps.js";
import { held, pathTable, refusalTable } from "./lists.js";
import { code, command, count, dot, element, empty, events, meter, more, nothing, number, pager, panel, pill, row, sum, time }
  from "./parts.js";
import { tab, to } from "./route.js";
import { branch, conflict } from "./sharing.js";

const TILES = ["waiting", "ready", "building", "submitted", "stuck", "done"];

export function overview(view, summary) {
  if (!view.runs) return found(view);
  const tiles = TILES.map((state) =>
    element("a.tile", { href: tab("work", { state }) }, element("span", dot(state), state),
      element("strong", number(summary.counts[state]))));
  const glance = (heading, list, href, draw) => list.total > 0 && panel(heading, more(list, href), list.items.map(draw));
  const isNew = !sum(summary.counts);
  const runs = view.runs.total ? [view.runs.items.map(run), pager(view.runs)] : panel("Key results", null,
    empty("No run yet", ["To say what is wanted: ", code("workledger run start TASK_FILE")]));
  const landable = view.landable.total > 0 && panel("Ready to land", more(view.landable, tab("attention", { state: "land" })),
    view.landable.items.map((it) => row({ ...it, why: "", state: "submitted" })), element("div.commands", command("workledger land")));
  return [
    element("div.tiles", tiles),
    element("div.split",
      element("div.stack",
        isNew && panel("Get started", null, empty("No work yet", [
          "Connect your agents with ", code("workledger setup"), ", and their work shows here. Or claim some yourself with ",
          code("workledger propose TITLE --path PATH")])),
        element("div.needs", glance("Needs a person", view.attention, tab("attention"), wanted)),
        landable,
        !isNew && element("div.now", panel("In progress", more(view.active, tab("work")),
          view.active.total ? view.active.items.map(row) : empty("Nothing is being built"))),
        glance("Coming conflicts", view.conflicts, tab("sharing"), (it) => conflict({ ...it, sides: [] })),
        glance("Outside work", view.outside, tab("sharing", { state: "outside" }), branch)),
      element("div.stack", runs,
        panel("Latest", element("a.more", { href: tab("timeline") }, "Timeline"), events(view.events)))),
  ];
}

function found(view) {
  const kinds = [
    ["paths", "Held paths", pathTable],
    ["work", "Work", (items) => items.map(row)],
    ["outside", "Outside work", (items) => items.map(branch)],
    ["gaps", "Gaps", gapTable],
    ["refusals", "Refusals", refusalTable],
    ["timeline", "Events", events],
  ].filter(([name]) => view[name].total);
  const href = (name) => (name === "outside" ? tab("sharing", { state: name }) : tab(name));
  return [
    held(view.paths.asked),
    kinds.map(([name, heading, draw]) =>
      element("div.found", { key: name }, panel(heading, more(view[name], href(name)), draw(view[name].items)))),
    !kinds.length && !view.paths.asked && nothing(),
  ];
}

function run({ id, objective, state, started_at, key_results }) {
  const met = key_results.filter((result) => result.met).length;
  return element("section.panel.run", { key: id },
    element("div.objective",
      element("p.eyebrow", `Run ${id} · ${state} · started `, time(started_at)),
      element("h2", element("bdi", objective)),
      element("span.score", element("strong", `${met}/${key_results.length}`), "key results met")),
    key_results.map((result) => keyResult(id, result)));
}

function keyResult(runId, result) {
  const done = result.counts.done ?? 0;
  const unmet = result.total ? result.total === done && pill("submitted", "built, not met yet") : pill("unclaimed");
  return element("div.key-result",
    element("div.line", element("span.key", result.id), element("h3", element("bdi", result.description)),
      result.met ? pill("done", "met") : unmet),
    result.total > 0 && element("div.progress", meter(result.counts), `${number(done)} of ${count(result.total, "proposal")} done`),
    result.items.map((it) => row({ ...it, why: "", branch: "" })),
    result.total > result.items.length &&
      element("a.more", { href: to({ view: "work", search: `${runId}/${result.id}` }) }, `All ${number(result.total)}`));
}
