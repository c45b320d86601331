// The address's fragment holds all that the reader chose, so that Back and a reload both work.

const FIELDS = ["view", "search", "state", "label", "parent", "page", "open"];

export function route(hash = location.hash) {
  const given = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(FIELDS.map((field) => [field, given.get(field) ?? ""]));
}

/** The address with these fields changed. */
export function changed(fields) {
  return to({ ...route(), ...fields });
}

/** The address of another view, with the same search. */
export function tab(view, fields = {}) {
  return to({ view, search: route().search, ...fields });
}

export function to(fields) {
  return "#" + new URLSearchParams(FIELDS.filter((field) => fields[field]).map((field) => [field, fields[field]]));
}

export const withoutDetails = (hash) => to({ ...route(hash), open: "" });
