// The page can be read without this script. It adds the filters, the log search, the copy buttons and the focus.
"use strict";
const MOST_LINES = 2000;
const all = (query, root = document) => [...root.querySelectorAll(query)];
const overview = document.getElementById("overview");
document.documentElement.classList.add("has-script");

// Links and focus

const lastFocus = new Map();
document.addEventListener("click", event => {
  const link = event.target.closest("a[href^='#']");
  if (link) lastFocus.set(link.closest(".panel, main"), link);
});

function followAddress() {
  const id = location.hash.slice(1);
  // A step is not on the page if its case has no timeline here, or is one of several runs that were alike.
  const exact = document.getElementById(id), near = exact ?? document.getElementById(id.split(":")[0]);
  const panel = near?.closest(".panel");
  if (!panel) {
    const link = lastFocus.get(overview);
    link?.focus({preventScroll: true});
    link?.scrollIntoView({block: "center"});
    return;
  }
  const step = id.includes(":") && document.getElementById(`${panel.id}:${id.split(":")[1]}`);
  if (exact !== (step || panel)) return location.replace(`#${(step || panel).id}`);
  if (step) step.open = true;
  (step ? step.querySelector("summary") : panel.querySelector("h1")).focus({preventScroll: true});
  scrollTo(0, step ? scrollY + step.getBoundingClientRect().top - panel.querySelector("header").offsetHeight : 0);
}
addEventListener("hashchange", followAddress);
addEventListener("load", followAddress);

// The grid's filters

const filters = document.getElementById("filters");
filters?.addEventListener("input", () => {
  const {verdict, harm, text} = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().split(/\s+/), cases = all(".grid a");
  for (const each of cases) {
    const {dataset} = each;
    each.hidden = (verdict && dataset.verdict !== verdict) || (harm && !dataset.harms.split(" ").includes(harm))
      || !words.every(word => dataset.text.toLowerCase().includes(word));
  }
  for (const row of all(".grid tbody tr")) row.hidden = !row.querySelector("a:not([hidden])");
  filters.querySelector("output").value = `${cases.filter(each => !each.hidden).length} of ${cases.length} shown`;
});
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

async function logView(panel, wanted) {
  const links = all("[data-log]", panel), packed = links.filter(link => link.dataset.log);
  if (!unpacked.has(panel)) {
    unpacked.set(panel, Promise.all(packed.map(linesOf)).then(logs => logs.flat().sort((a, b) => a.time - b.time)));
  }
  const lines = (await unpacked.get(panel)).filter(wanted), note = document.createElement("p");
  note.className = "dim";
  note.textContent = packed.length < links.length
    ? "This page had no room for this case's logs. Its warnings and errors are here, and the full logs are linked."
    : `Lines: ${lines.length}${lines.length > MOST_LINES ? `, of which the first ${MOST_LINES} are shown` : ""}`;
  const text = lines.slice(0, MOST_LINES).map(line => line.text).join("\n");
  return text ? [note, Object.assign(document.createElement("pre"), {textContent: text, tabIndex: 0})] : [note];
}

document.addEventListener("input", async ({target}) => {
  const logs = target.closest(".logs");
  if (!logs) return;
  const asked = target.value, matches = line => line.text.toLowerCase().includes(asked.toLowerCase());
  const view = asked ? await logView(logs.closest(".panel"), matches) : [];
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
