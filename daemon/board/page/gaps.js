// The backlog, by standing, label and parent.

import { agent, choice, code, element, filters, labels, link, linked, meter, nothing, number, pager, pill, table, title }
  from "./parts.js";
import { changed, route } from "./route.js";

export function gaps(view) {
  const { state, label, parent, search } = route();
  const chosenLabels = new Map([...view.labels, ...(label && !view.labels.some(([it]) => it === label) ? [[label, view.listed]] : [])]);
  const isListed = view.parents.some((it) => it.id === parent);
  const list = view.total ? [pager(view), gapTable(view.items), pager(view, "foot")]
    : nothing("No open gaps", "Builders report what they find with ", code("workledger gap report"));
  const facets = (chosenLabels.size > 0 || view.parents.length > 0 || parent) && element("div.facets",
    chosenLabels.size > 0 && element("nav.filters.as-typed", { "aria-label": "Labels" }, element("h2", "Labels"),
      [...chosenLabels].map(([name, total]) => choice({ label: name === label ? "" : name }, name, total, name === label))),
    (view.parents.length > 0 || parent) && element("nav.parents", { "aria-label": "Parents" }, element("h2", "Parents"),
      [...view.parents, ...(parent && !isListed ? [{ id: parent }] : [])].map((it) => parentChoice(it, it.id === parent))));
  return [
    filters([search ? "All" : "Live", view.listed], view.counts, state),
    element("div.backlog", element("div.stack", list), facets),
  ];
}

function parentChoice({ id, title, progress }, isChosen) {
  const href = changed({ parent: isChosen ? "" : id, page: "" });
  return element("a", { key: id, href, "aria-current": isChosen && "true" },
    element("div.line", element("span.id", id), element("bdi.title", title)), progress && progressOf(progress));
}

export function progressOf({ done, total }) {
  return element("div.progress", meter({ done, waiting: total - done }), `${number(done)} of ${number(total)} done`);
}

export function gapTable(items) {
  const related = (label, parts) => parts.length > 0 && element("span.related", label, parts);
  return table("gaps", ["Gap", "", "Priority", "From", "Standing"], items.map((gap) => [
    gap.id,
    element("span.id", gap.id),
    [title(gap), labels(gap.labels), related("in", gap.parent ? [link(gap.parent)] : []),
      related("fix:", gap.proposal ? [link(gap.proposal)] : []), related("blocks:", gap.blocks.map(link)),
      gap.why && element("p.about", linked(gap.why[0].toUpperCase() + gap.why.slice(1)))],
    gap.priority,
    gap.source ? code(gap.source) : gap.reporters.map(agent),
    pill(gap.standing),
  ]));
}
