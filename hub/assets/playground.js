// A tool's arguments as a form beside their JSON. Each follows the other, and the JSON is what is sent.

import { all, on } from "./dom.js";
import { isObject, parse, readJson, stringify } from "./json.js";
import { argumentsEditor } from "./schema-form.js";

class ToolArguments extends HTMLElement {
  connectedCallback() {
    const schema = parse(this.dataset.schema ?? "{}");
    const [fields] = all(this, "[data-fields]");
    /** @type {HTMLTextAreaElement[]} */
    const [json] = all(this, "[name=arguments]");
    let read = () => /** @type {unknown} */ ({});

    const showFields = () => {
      const value = readJson(json);
      // Until the JSON is mended, an edit of the form would overwrite it.
      fields.inert = value === undefined ? Boolean(json.value.trim()) : !isObject(value);
      if (fields.inert) return;
      const editor = argumentsEditor(schema, value);
      fields.replaceChildren(editor.element);
      read = editor.read;
    };
    json.addEventListener("input", showFields);
    fields.addEventListener("input", () => (json.value = stringify(read() ?? {})));
    showFields();
  }
}
customElements.define("tool-arguments", ToolArguments);

on("click", "[data-next]", (/** @type {HTMLButtonElement} */ { form, dataset }) => {
  const json = form?.querySelector("[name=arguments]");
  if (!(json instanceof HTMLTextAreaElement)) return;
  json.value = stringify(parse(dataset.next ?? "{}"));
  json.dispatchEvent(new Event("input", { bubbles: true }));
  form?.requestSubmit(all(form, ".actions .primary")[0]);
});
