// Filters the grid, and shows the details of the result that the address names.
"use strict";

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function element(selector, type) {
  const found = document.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

const nameFilter = element("#name", HTMLInputElement);
const resultFilter = element("#show", HTMLSelectElement);
const backendFilter = element("#backend", HTMLSelectElement);

/** @returns {void} */
function filter() {
  const words = nameFilter.value.toLowerCase().split(" ");
  let total = 0;
  for (const section of document.querySelectorAll("section")) {
    const isWanted = ["", section.dataset.backend].includes(backendFilter.value);
    let shown = 0;
    for (const row of section.querySelectorAll("div")) {
      if (row.dataset.has === undefined) continue;
      const name = row.firstElementChild?.textContent?.toLowerCase() ?? "";
      const hasResult = ["", ...row.dataset.has.split(" ")].includes(resultFilter.value);
      row.hidden = !(isWanted && hasResult && words.every((word) => name.includes(word)));
      if (!row.hidden) shown += 1;
    }
    section.hidden = shown === 0;
    total += shown;
  }
  element("#shown", HTMLOutputElement).value = `${total} ${total === 1 ? "row" : "rows"}`;
}

/** @returns {void} */
function showDetails() {
  const details = document.getElementById(location.hash.slice(1));
  element("#detail", HTMLElement).hidden = !(details instanceof HTMLTemplateElement);
  if (details instanceof HTMLTemplateElement) {
    element("#detail h3", HTMLElement).textContent = details.title;
    element("#detail pre", HTMLElement).textContent = details.content.textContent;
  }
}

const query = new URLSearchParams(location.search);
nameFilter.value = query.get("name") ?? "";
resultFilter.value = query.get("show") ?? "";
backendFilter.value = query.get("backend") ?? "";

element("form", HTMLFormElement).addEventListener("input", filter);
element("form", HTMLFormElement).addEventListener("submit", (event) => event.preventDefault());
element("#close", HTMLButtonElement).addEventListener("click", () => (location.hash = "none"));
window.addEventListener("hashchange", showDetails);
filter();
showDetails();
