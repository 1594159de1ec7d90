"use strict";
// The page is whole without this script, which adds search, filters, paging and the choice of theme.
const MORE = 500;
const byId = (id) => document.getElementById(id);
const search = byId("search");
const filters = [search, byId("category"), byId("state"), byId("outcome")];

// Past the first page, the body of a cause waits in <noscript> as markup that is already escaped.
const waiting = (item) => (item.lastElementChild.localName === "noscript" ? item.lastElementChild : null);
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#34;": '"', "&#39;": "'", "&#35;": "#", "&#58;": ":" };

function build(item) {
  const body = waiting(item);
  if (body) body.outerHTML = body.textContent;
}

function textOf(item) {
  const body = waiting(item);
  if (!body) return item.textContent;
  const text = body.textContent.replace(/<[^>]*>/g, "").replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
  return item.firstElementChild.textContent + text;
}

// Shows the items of a section that match, a page at a time: laying out thousands is what takes time.
function pagedList(section, passesFilters) {
  const pageSize = Number(section.dataset.page);
  const items = [...section.querySelectorAll(".item")];
  const status = section.querySelector("[role=status]");
  const more = section.querySelector(".more");
  const total = status.textContent;
  const texts = new Map();
  let limit = pageSize;

  function text(item) {
    if (!texts.has(item)) texts.set(item, textOf(item).toLowerCase());
    return texts.get(item);
  }

  function update(newLimit = pageSize) {
    limit = newLimit;
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = items.filter((item) => passesFilters(item) && words.every((word) => text(item).includes(word)));
    const shown = new Set(found.slice(0, limit));
    for (const item of items) {
      if (item.hidden === shown.has(item)) item.hidden = !item.hidden;
    }
    status.textContent = found.length < items.length ? `${found.length.toLocaleString("en")} of ${total} match` : total;
    more.hidden = found.length <= limit;
    return found;
  }

  more.addEventListener("click", () => {
    const next = limit;
    update(limit + MORE)[next].querySelector("summary, a")?.focus();
  });
  return { update };
}

function has(item, name, select) {
  return !select.value || item.dataset[name].split(",").includes(select.value);
}

const themes = pagedList(byId("themes"), () => !byId("category").value && !byId("state").value);
const causes = pagedList(
  byId("causes"),
  (item) => has(item, "category", byId("category")) && has(item, "state", byId("state")),
);
const rows = pagedList(byId("rows"), (item) => has(item, "state", byId("outcome")));

function update() {
  themes.update();
  causes.update();
  rows.update();
}

function showLinked() {
  const item = byId(location.hash.slice(1));
  if (!item?.matches("details.item")) return;
  if (item.hidden) {
    for (const filter of filters) filter.value = "";
    update();
    item.hidden = false;
  }
  build(item);
  item.open = true;
  item.scrollIntoView();
  item.querySelector("summary").focus({ preventScroll: true });
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
}

for (const filter of filters) filter.addEventListener("input", update);
for (const control of document.querySelectorAll(".scripted")) control.hidden = false;
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
addEventListener("toggle", (event) => build(event.target), { capture: true });
addEventListener("hashchange", showLinked);
addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) showLinked(); // no hashchange follows
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  }
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
update();
showLinked();
