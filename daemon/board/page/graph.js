// Draws the groups that the daemon has laid out on a grid.

import { count, element, nothing, opening, pager, panel, pill } from "./parts.js";

const [WIDTH, HEIGHT, COLUMN, ROW] = [204, 72, 256, 88];
const ARROW = 7;

export function graph(view) {
  if (!view.total) return nothing("Nothing waits for anything", "All live work can be built side by side.");
  const legend = element("p.legend", "Work on the left comes first. A dashed arrow no longer holds anything up: " +
    "its interface is published. Arrows that others imply are left out.");
  return [legend, pager(view), element("div.groups", view.items.map(group)), pager(view, "foot")];
}

function group({ nodes, edges, total }) {
  const cells = [...nodes.map((node) => node.cell), ...edges.flatMap((edge) => edge.route)];
  const width = Math.max(...cells.map(([column]) => column)) * COLUMN + WIDTH;
  const height = Math.max(...cells.map(([, row]) => row)) * ROW + HEIGHT;
  const lines = element("svg", { width, height, "aria-hidden": "true" }, edges.flatMap(arrow));
  const cut = total > nodes.length &&
    element("span.rest", `The nearest ${nodes.length} are drawn: search for a proposal to start from it.`);
  return panel(count(total, "linked item"), cut, element("div.scrolls", element("div.drawing", lines, nodes.map(node))));
}

function node({ id, title, state, cell: [column, row], matches }) {
  const style = { left: `${column * COLUMN}px`, top: `${row * ROW}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` };
  const sought = matches && { "aria-current": "true", ref: reveal };
  return element("a.node", { key: id ?? title, ...(id && opening(id)), title, style, "data-state": state, ...sought },
    element("div.meta", element("span.id", id ?? "needed"), pill(state)), element("bdi.title", title));
}

/** Scrolls its drawing to a node that the search has found, unless the reader has scrolled that. */
function reveal(node) {
  const frame = node?.closest(".scrolls");
  if (frame) frame.scrollLeft ||= node.offsetLeft - frame.clientWidth / 2;
}

function arrow({ route, met }) {
  const points = route.map(([column, row]) => [column * COLUMN, row * ROW + HEIGHT / 2]);
  const steps = points.slice(1).map(([x, y], at) => {
    const [from, level] = [points[at][0] + WIDTH, points[at][1]];
    const bend = (COLUMN - WIDTH) / 2;
    return `${at ? "L" : "M"}${from} ${level} C${from + bend} ${level} ${x - bend} ${y} ${x - ARROW} ${y}`;
  });
  const [x, y] = points.at(-1);
  return [
    element("path", { d: steps.join(" "), class: met ? "edge met" : "edge" }),
    element("path", { d: `M${x - 1} ${y} l${-ARROW} -4 v8 z`, class: "tip" }),
  ];
}
