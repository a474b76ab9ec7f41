// The page can be read without this script. It adds the filters, the log search, the copy buttons and the focus,
// and keeps the address and the title in step with what is shown.
"use strict";
const MOST_LINES = 2000, LONGEST_NAME = 20;
const all = (query, root = document) => [...root.querySelectorAll(query)];
const overview = document.getElementById("overview");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
document.documentElement.classList.add("has-script");

// Links and focus

const lastFocus = new Map(), reportTitle = document.title;
const unknown = make("p", {className: "notice", role: "alert"});
document.addEventListener("click", event => {
  const link = event.target.closest("a[href^='#']");
  if (link) lastFocus.set(link.closest(".panel, main"), link);
});

function markStep(step) {
  document.querySelector(".step-details[aria-current]")?.removeAttribute("aria-current");
  step?.setAttribute("aria-current", "step");
}

function followAddress() {
  const id = location.hash.slice(1), [caseId, stepId] = id.split(":");
  const near = document.getElementById(id) ?? document.getElementById(caseId), panel = near?.closest(".panel");
  // Runs that were alike share the panel of the first.
  if (panel && panel.id !== caseId) return location.replace(`#${id.replace(caseId, panel.id)}`);
  const step = panel && stepId ? document.getElementById(id) : null;
  if (panel && stepId && !step) {
    location.replace(`#${panel.id}`);
    unknown.textContent = `This page has no ${stepId.replace("-", " ")} for this case.`;
    panel.querySelector("header").after(unknown);
    return;
  }
  document.title = panel ? `${panel.dataset.title} · mountproof` : reportTitle;
  markStep(step);
  keepNamesWhole(panel ?? overview);
  if (panel) {
    if (step) step.open = true;
    (step ? step.querySelector("summary") : panel.querySelector("h1")).focus({preventScroll: true});
    scrollTo(0, step ? scrollY + step.getBoundingClientRect().top - panel.querySelector("header").offsetHeight : 0);
  } else if (id && !near) {
    unknown.textContent = `This report has no case “${id}”. The link may be for another run.`;
    overview.prepend(unknown);
    scrollTo(0, 0);
  } else if (!id || near === overview) {
    lastFocus.get(overview)?.focus({preventScroll: true});
    lastFocus.get(overview)?.scrollIntoView({block: "center"});
  }
}
addEventListener("hashchange", ({oldURL, newURL}) => {
  // The notice of an unknown step outlasts the move from that step's address to its case's.
  if (!oldURL.startsWith(`${newURL}:`) || document.getElementById(oldURL.split("#")[1])) unknown.remove();
  followAddress();
});
addEventListener("load", followAddress);

// Only a reader's click moves the address, since a step that the page itself opens is toggled too.
document.addEventListener("click", ({target}) => {
  const step = target.closest(".step-details > summary")?.parentElement;
  if (!step || (step.open && !step.hasAttribute("aria-current"))) return;
  markStep(step.open ? null : step);
  history.replaceState(null, "", `#${(step.open ? step.closest(".panel") : step).id}`);
});

// A browser breaks a line at any hyphen, and no style turns that off. On a narrow screen, that cuts most names in two.

const narrow = matchMedia("(max-width: 700px)");
narrow.addEventListener("change", () => keepNamesWhole(document.querySelector(".panel:is(:target, :has(:target))") ?? overview));

function keepNamesWhole(view) {
  if (!narrow.matches) return;
  for (const node of all(":not(pre, pre *, option, bdi, .timeline *)", view).flatMap(each => [...each.childNodes])) {
    if (node.nodeType !== Node.TEXT_NODE || !/\S-\S/.test(node.data)) continue;
    const words = node.data.split(/(\s+)/).flatMap(word => word.length > LONGEST_NAME ? word.split(/(?<=\/)/) : word);
    const text = make("bdi");
    text.append(...words.map(word => word.includes("-") ? make("bdi", {textContent: word}) : word));
    node.replaceWith(text);
  }
}

// Filters

const filters = document.getElementById("filters");
filters?.addEventListener("input", () => {
  const {verdict, harm, text} = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().split(/\s+/), links = all("[data-verdict]"), isSet = verdict || harm || text;
  for (const each of links) {
    const {dataset} = each;
    each.hidden = (verdict && dataset.verdict !== verdict) || (harm && !dataset.harms.split(" ").includes(harm))
      || !words.every(word => dataset.text.toLowerCase().includes(word));
  }
  for (const group of all("[data-cases]")) {
    group.hidden = !group.querySelector("[data-verdict]:not([hidden])");
    if (isSet) group.open = true;
  }
  const count = some => new Set(some.map(each => each.hash)).size;
  filters.querySelector("output").value = isSet ? `${count(links.filter(each => !each.hidden))} of ${count(links)} shown` : "";
});
// After Back, a browser fills in the forms again without an event, and may do so just after `pageshow`.
addEventListener("pageshow", () => setTimeout(() => {
  for (const field of all("input, select")) if (field.value) field.dispatchEvent(new Event("input", {bubbles: true}));
}));
document.addEventListener("submit", event => event.preventDefault());

// Copy buttons

document.addEventListener("click", async ({target}) => {
  if (!target.matches("button.copy")) return;
  const text = target.previousElementSibling;
  getSelection().selectAllChildren(text);
  // Only a page from a file or from HTTPS has a clipboard. Elsewhere the text stays selected.
  const copied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
  target.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => target.textContent = "Copy", 1500);
});

// Logs

const unpacked = new Map();

async function linesOf(link) {
  const bytes = Uint8Array.from(atob(link.dataset.log), letter => letter.charCodeAt(0));
  const log = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  let time = 0;
  return log.split("\n").flatMap((line, index) => {
    const stamp = /^ *(\d{4}-\d\d-\d\dT([\d:.]+)(?:Z|[+-][\d:]+)) /.exec(line);
    // The log has whole milliseconds, so a line may be stamped just before the step that it belongs to.
    if (stamp) time = Date.parse(stamp[1]) / 1000 + 0.001;
    const text = `${link.textContent}:${index + 1} ${stamp ? `${stamp[2]} ${line.slice(stamp[0].length)}` : line}`;
    return line.trim() ? [{time, text: text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " ")}] : [];
  });
}

async function logView(panel, wanted, pattern) {
  const links = all("[data-log]", panel), packed = links.filter(link => link.dataset.log);
  if (!unpacked.has(panel)) {
    unpacked.set(panel, Promise.all(packed.map(linesOf)).then(logs => logs.flat().sort((a, b) => a.time - b.time)));
  }
  if (packed.length < links.length) {
    const textContent = "This page had no room for this case's logs. Its warnings and errors are here, and the full logs are linked.";
    return [make("p", {className: "dim", textContent})];
  }
  const lines = (await unpacked.get(panel)).filter(wanted), shown = lines.slice(0, MOST_LINES);
  const rest = lines[MOST_LINES] ? ` The last ${lines.length - MOST_LINES} are left out, from ${lines[MOST_LINES].text.split(" ")[0]} on.` : "";
  const note = make("p", {className: "dim", textContent: `Lines: ${lines.length}.${rest} ${panel.querySelector(".logs").dataset.leftOut}`});
  const view = make("pre", {tabIndex: 0});
  for (const {text} of shown) {
    const parts = pattern ? text.split(pattern) : [text];
    if (view.firstChild) view.append("\n");
    view.append(...parts.map((part, index) => index % 2 ? make("mark", {textContent: part}) : part));
  }
  return shown.length ? [note, view] : [note];
}

document.addEventListener("input", async ({target}) => {
  const logs = target.closest(".logs");
  if (!logs) return;
  const asked = target.value, pattern = new RegExp(`(${asked.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  const view = asked ? await logView(logs.closest(".panel"), line => pattern.test(line.text), pattern) : [];
  if (target.value === asked) logs.querySelector(".found").replaceChildren(...view);
});

document.addEventListener("toggle", async ({target}) => {
  if (!target.matches(".log[open]")) return;
  const step = target.parentElement;
  const began = step.previousElementSibling ? step.dataset.began : -Infinity;
  const ended = step.nextElementSibling?.dataset.began ?? Infinity;
  const view = await logView(step.closest(".panel"), line => line.time >= began && line.time < ended);
  target.replaceChildren(target.firstElementChild, ...view);
}, true);
