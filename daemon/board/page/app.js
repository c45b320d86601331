// Shows what the address asks for, and shows it again whenever the ledger moves.

import { attention } from "./attention.js";
import { gaps } from "./gaps.js";
import { graph } from "./graph.js";
import { item, missing } from "./item.js";
import { paths, refusals, timeline, work } from "./lists.js";
import { overview } from "./overview.js";
import { element, linked, number } from "./parts.js";
import { render } from "./preact.mjs";
import { changed, route, tab, to, withoutDetails } from "./route.js";
import { sharing } from "./sharing.js";

const VIEWS = { overview, attention, work, sharing, graph, paths, gaps, refusals, timeline };
const WAIT_SECONDS = 25;
const EDITS_SECONDS = 5; // an edit or a commit is no event, so the views that show them look again sooner
const SHOWING_EDITS = ["overview", "attention", "sharing"];
const BURST_MILLISECONDS = 300; // a run of writes is drawn a few times a second, not once each
const REST_FACTOR = 4; // and where a look is slow, most of the daemon's time is left to the agents
const RETRY_MILLISECONDS = 2000;
const TYPING_MILLISECONDS = 120;
const STOPPED = "The board has stopped, so this page is out of date. Run `workledger board` and open the new address.";

const [main, drawer, search, tabs, live, problem] =
  ["view", "item", "search", "tabs", "live", "problem"].map((id) => document.getElementById(id));
const shown = { name: null, view: null, summary: null, details: null, trouble: null, followed: null };
let turn = new AbortController();
let isPressed = false;
let detailSteps = 0; // how many entries of the browser's history the open details have added
let isClosing = false;

async function ask(name, parameters, signal) {
  const response = await fetch(`api/${name}?${new URLSearchParams(parameters)}`, { signal });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.error.message), { isFromLedger: true });
  return reply;
}

/** Nothing moves while a button is down, as a click is lost if it ends on something else. */
function draw() {
  if (isPressed) return;
  const { name, view, summary, details, trouble, followed } = shown;
  const focused = document.activeElement;
  const warning = trouble && element("p.problem", { role: "alert" }, linked(trouble));
  if (summary) {
    render(Object.keys(VIEWS).map(tabLink), tabs);
    render(element("div.view", { key: name }, followed && element("p.about", followed), VIEWS[name](view, summary)), main);
    main.dataset.view = name;
    document.getElementById("name").textContent = summary.name;
    document.title = `${summary.name} · WorkLedger`;
  }
  render(!details && warning, problem);
  render(details && [warning, element("article", { key: details.id }, details.draw())], drawer);
  if (details && !drawer.open) drawer.showModal();
  if (!details) drawer.close();
  live.textContent = trouble ? "Offline" : "Live";
  live.dataset.state = trouble ? "stuck" : "ready";
  if (document.activeElement === document.body && focused !== document.body) refocus(focused);
}

/** Work that changes state is drawn in another place, and the focus goes with it. */
function refocus(before) {
  const place = drawer.open ? drawer : main;
  const moved = () => [...place.querySelectorAll("a[href]")].find((link) => link.href === before.href);
  (before.isConnected ? before : (moved() ?? place)).focus({ preventScroll: true });
}

function tabLink(name) {
  const total = shown.summary.tabs[name];
  const isCounted = total > 0 || (total === 0 && route().search);
  return element("a", { href: tab(name), "aria-current": name === shown.name && "page" },
    name, isCounted && element("span.count", number(total)));
}

async function detailsOf(id, signal) {
  try {
    const found = id && (await ask("item", { id }, signal));
    return found && { id, draw: () => item(found, close) };
  } catch (error) {
    if (!error.isFromLedger) throw error;
    return { id, draw: () => missing(id, error.message, close) };
  }
}

async function look(signal) {
  const { open, view: asked, ...query } = route();
  const name = Object.hasOwn(VIEWS, asked) ? asked : "overview";
  const [reply, details] = await Promise.all([ask("view", { name, ...query }, signal), detailsOf(open, signal)]);
  signal.throwIfAborted();
  Object.assign(shown, { name, view: reply.view, summary: reply.summary, details, trouble: reply.stale, followed: reply.followed });
  draw();
  return reply.summary;
}

const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** A hidden tab holds no poll open, as a browser allows only six connections to one server. */
async function follow() {
  turn.abort();
  const { signal } = (turn = new AbortController());
  do {
    try {
      const began = performance.now();
      const { number: since, lapse_in_seconds } = await look(signal);
      if (document.hidden) return;
      const longest = SHOWING_EDITS.includes(shown.name) || shown.details ? EDITS_SECONDS : WAIT_SECONDS;
      const timeout_seconds = Math.min(lapse_in_seconds ?? longest, longest);
      const rest = Math.min(Math.max(BURST_MILLISECONDS, REST_FACTOR * (performance.now() - began)), RETRY_MILLISECONDS);
      await Promise.all([ask("wait", { since, timeout_seconds }, signal), pause(rest)]);
    } catch (error) {
      if (signal.aborted) return;
      shown.trouble = error.isFromLedger ? error.message : STOPPED;
      draw();
      await pause(RETRY_MILLISECONDS);
    }
  } while (!signal.aborted);
}

/** It goes back to where the details were opened, so that Back does not open them again. */
function close() {
  if (isClosing || !route().open) return;
  if (detailSteps) {
    isClosing = true;
    return history.go(-detailSteps);
  }
  history.replaceState({ detailSteps }, "", withoutDetails());
  shown.details = null;
  draw();
  follow();
}

function navigated(before) {
  const isSameView = withoutDetails(before) === withoutDetails();
  detailSteps = history.state?.detailSteps ?? (route().open && isSameView ? detailSteps + 1 : 0);
  history.replaceState({ detailSteps }, "", isClosing ? withoutDetails() : location.hash || "#");
  isClosing = false;
  if (!isSameView) scrollTo(0, 0);
  drawer.scrollTo(0, 0);
  if (!route().open && shown.details) {
    shown.details = null;
    draw();
  }
  if (route(before).search !== route().search) search.value = route().search;
  follow();
}

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = localStorage.theme = theme;
}

let typing;
search.addEventListener("input", () => {
  history.replaceState(history.state, "", changed({ search: search.value, page: "" }));
  draw(); // the tabs' links carry the search, and may be followed before the answer comes
  clearTimeout(typing);
  typing = setTimeout(follow, TYPING_MILLISECONDS);
});
addEventListener("hashchange", ({ oldURL }) => navigated(new URL(oldURL).hash));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || document.activeElement === search || drawer.open) return;
  event.preventDefault();
  search.focus();
});
addEventListener("pointerdown", ({ button }) => (isPressed = button === 0));
for (const ending of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(ending, () => isPressed && setTimeout(() => { // after the click
    isPressed = false;
    draw();
  }));
}
drawer.addEventListener("close", () => !drawer.open && shown.details && close());
drawer.addEventListener("click", (event) => event.target === drawer && close());
document.addEventListener("visibilitychange", follow);
document.getElementById("skip").addEventListener("click", () => main.focus());
document.getElementById("theme").addEventListener("click", () => {
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  setTheme((document.documentElement.dataset.theme ?? (isDark ? "dark" : "light")) === "dark" ? "light" : "dark");
});

setTheme(localStorage.theme);
search.value = route().search;
navigated(to({ view: "none" }));
