// Adding and removing the rows of a form, such as headers and variables.

import { all, on } from "./dom.js";

on("click", "[data-add-row]", (button) => {
  const row = addRow(/** @type {HTMLElement} */ (button.closest("[data-rows]")));
  all(row, "input, select")[0]?.focus();
});

on("click", "[data-remove-row]", (button) => {
  const rows = /** @type {HTMLElement} */ (button.closest("[data-rows]"));
  if (all(rows, "[data-row]").length === 1) addRow(rows);
  button.closest("[data-row]")?.remove();
  all(rows, "[data-add-row]")[0]?.focus();
  rows.dispatchEvent(new Event("input", { bubbles: true }));
});

// A placeholder that was typed into a request gets its variable.
on("input", "[name^='request.'], [name^='auth.']", (/** @type {HTMLInputElement} */ field) => {
  const [rows] = field.form ? all(field.form, "[data-rows=variables]") : [];
  if (!rows || field.type === "password") return;
  /** @type {(within: HTMLElement) => HTMLInputElement[]} */
  const namesIn = (within) => all(within, "[name$='.name']");
  const placeholders = (/** @type {string} */ text) =>
    [...text.matchAll(/\{\{\s*([\w.-]+)\s*\}\}/g)].map(([, name]) => name);
  /** @type {HTMLInputElement[]} */
  const texts = all(field.form ?? rows, "[name^='request.'], [name^='auth.']:not([type=password])");
  const used = new Set(texts.flatMap(({ value }) => placeholders(value)));
  for (const name of placeholders(field.value)) {
    // The hub fills these itself. A variable of that name would hand the value to the model.
    if (/^(agent|workspace)\.(id|name)$|^person\.(email|subject)$/.test(name)) continue;
    if (namesIn(rows).some(({ value }) => value === name)) continue;
    // While a placeholder is being edited, its row follows it.
    const isLeft = (/** @type {HTMLInputElement} */ { value, dataset }) => !value || (dataset.found === value && !used.has(value));
    const target = namesIn(rows).filter(isTheModels).find(isLeft) ?? namesIn(addRow(rows))[0];
    target.value = target.dataset.found = name;
  }
});

/**
 * Any other row holds a value, which goes only where a person has put its name.
 * @param {HTMLInputElement} name
 */
function isTheModels(name) {
  return Boolean(name.closest("[data-row]")?.querySelector("[value=ai]:checked"));
}

/**
 * A blank copy of the last row, under the next number.
 * @param {HTMLElement} rows
 */
function addRow(rows) {
  const last = /** @type {HTMLElement} */ (all(rows, "[data-row]").at(-1));
  const row = /** @type {HTMLElement} */ (last.cloneNode(true));
  row.dataset.row = String(Number(last.dataset.row) + 1);
  const [from, to] = [last, row].map((one) => `${rows.dataset.rows}.${one.dataset.row}.`);
  for (const own of all(row, "[type=hidden], .problem")) own.remove();
  for (const part of all(row, "*")) {
    for (const name of ["name", "id", "for", "aria-describedby"]) {
      const value = part.getAttribute(name);
      if (value) part.setAttribute(name, value.replace(from, to));
    }
    part.ariaInvalid = null;
    if (part instanceof HTMLSelectElement) part.selectedIndex = 0;
    if (part instanceof HTMLTextAreaElement) part.value = "";
    if (part instanceof HTMLInputElement) {
      Object.assign(part, part.type === "checkbox" ? { checked: false } : { value: "", placeholder: "" });
    }
  }
  last.after(row);
  return row;
}
