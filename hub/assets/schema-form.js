// Makes a form of a JSON Schema. What is left empty is left out, and the server does the checking.

import { all, element } from "./dom.js";
import { Digits, isObject, readJson, stringify } from "./json.js";

/**
 * @typedef {Record<string, unknown>} Schema
 * @typedef {{element: HTMLElement, read: () => unknown}} Editor `read` is undefined for no value.
 * @typedef {{root: Schema, name: string, isRequired: boolean, depth: number}} Place
 */

/** Deeper values are typed as JSON, which also ends a schema that requires itself. */
const DEEPEST = 8;
const LARGEST_FILE = 2 ** 20;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/**
 * @param {unknown} schema
 * @param {unknown} value
 * @returns {Editor}
 */
export function argumentsEditor(schema, value) {
  const root = objectOf(schema);
  const editor = membersEditor(resolved(root, root), value, { root, name: "", isRequired: true, depth: 0 });
  if (!editor.element.hasChildNodes()) editor.element.append(hint("It names no arguments."));
  return editor;
}

/** @type {(value: unknown) => Schema} */
const objectOf = (value) => (isObject(value) ? value : {});
/** @type {(value: unknown) => unknown[]} */
const listOf = (value) => (Array.isArray(value) ? value : []);
/** @type {(text: unknown) => HTMLElement} */
const hint = (text) => element("p", { className: "hint", hidden: !text }, typeof text === "string" ? text : "");
/** @type {(within: Element) => boolean} */
const changed = (within) => within.dispatchEvent(new Event("input", { bubbles: true }));

/**
 * @param {string} label
 * @param {string} ariaLabel
 * @param {() => void} act
 */
function button(label, ariaLabel, act) {
  const made = element("button", { type: "button", className: "small", ariaLabel }, label);
  made.addEventListener("click", act);
  return made;
}

/** @type {(one: Schema, other: Schema) => Schema} */
const merged = (one, other) => ({
  ...one,
  ...other,
  properties: { ...objectOf(one.properties), ...objectOf(other.properties) },
  required: [...listOf(one.required), ...listOf(other.required)],
});

/**
 * With its `$ref` and its `allOf` worked in.
 * @param {unknown} schema
 * @param {Schema} root
 * @returns {Schema}
 */
function resolved(schema, root, followed = new Set()) {
  const { $ref, allOf, ...own } = objectOf(schema);
  const parts = [...listOf(allOf)];
  if (typeof $ref === "string" && $ref.startsWith("#") && !followed.has($ref)) {
    followed.add($ref);
    const steps = $ref.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    parts.push(steps.reduce((/** @type {unknown} */ at, step) => objectOf(at)[step], root));
  }
  return [...parts.map((part) => resolved(part, root, followed)), own].reduce(merged, {});
}

/** @param {Schema} schema */
function typesOf(schema) {
  if (schema.type) return [schema.type].flat().map(String);
  if (Object.keys(objectOf(schema.properties)).length) return ["object"];
  return schema.items ? ["array"] : [];
}

/** @type {(schema: Schema) => unknown[]} */
const constantsOf = (schema) => ("const" in schema ? [schema.const] : listOf(schema.enum));

/**
 * The forms that a value may take, apart from null. A branch that only requires members is no form.
 * @param {Schema} schema
 * @param {Schema} root
 * @returns {{forms: Schema[], isNullable: boolean}}
 */
function formsOf(schema, root) {
  const { anyOf, oneOf, ...shared } = schema;
  const branches = listOf(anyOf ?? oneOf).map((branch) => resolved(branch, root));
  const shapes = branches.filter((one) => typesOf(one).length || constantsOf(one).length || one.anyOf || one.oneOf);
  const forms = (shapes.length ? shapes.map((shape) => merged(shared, shape)) : [shared]).flatMap((form) =>
    typesOf(form).length > 1 && !constantsOf(form).length ? typesOf(form).map((type) => merged(form, { type })) : [form],
  );
  const others = forms.filter((form) => form.type !== "null");
  return { forms: others, isNullable: others.length < forms.length };
}

/**
 * A value's name, its editor and its description.
 * @param {unknown} given
 * @param {unknown} value
 * @param {Place} place
 * @returns {Editor}
 */
function field(given, value, place) {
  const schema = resolved(given, place.root);
  const { forms, isNullable } = formsOf(schema, place.root);
  const initial = isNullable && value === null ? undefined : value;
  const editor = forms.length > 1 ? unionEditor(forms, initial, place) : editorOf(forms[0] ?? {}, initial, place);
  const isNull = element("input", { type: "checkbox", checked: isNullable && value === null, ariaLabel: `${place.name} is null` });
  const showNull = () => (editor.element.hidden = isNull.checked);
  isNull.addEventListener("input", showNull);
  showNull();

  const types = [...new Set(forms.flatMap(typesOf))].join(" or ");
  const about = [types, place.isRequired && place.depth > 0 && "required"].filter(Boolean).join(", ");
  const head = element("div", { className: "argument-name" }, element("code", {}, place.name), element("small", {}, about));
  if (isNullable) head.append(element("label", { className: "check" }, isNull, "null"));
  return {
    element: element("div", { className: "field" }, head, editor.element, hint(schema.description)),
    read: () => (isNull.checked ? null : editor.read()),
  };
}

/** @type {(schema: Schema, value: unknown, place: Place) => Editor} */
function editorOf(schema, value, place) {
  const [type] = typesOf(schema);
  const members = Object.keys(objectOf(schema.properties));
  if (place.depth > DEEPEST) return jsonEditor(value, place);
  if (schema.anyOf || schema.oneOf) return field(schema, value, { ...place, depth: place.depth + 1 });
  if (constantsOf(schema).length) return choiceEditor(constantsOf(schema), value, place);
  // What was typed as JSON is kept, even where it does not fit.
  if (value !== undefined && !fits(schema, value)) return jsonEditor(value, place);
  if (type === "boolean") return choiceEditor([true, false], value, place);
  if (type === "string" || type === "integer" || type === "number") return textEditor(schema, value, place);
  if (type === "array") return listEditor(schema, value, place);
  if (members.includes("content_base64")) return fileEditor(value, place);
  return members.length ? objectEditor(schema, value, place) : jsonEditor(value, place);
}

/**
 * @param {Schema} schema
 * @param {unknown} value
 */
function fits(schema, value) {
  if (constantsOf(schema).length) return constantsOf(schema).some((one) => stringify(one) === stringify(value));
  if (value instanceof Digits) return typesOf(schema).some((type) => type === "integer" || type === "number");
  return typesOf(schema).includes(Array.isArray(value) ? "array" : value === null ? "null" : typeof value);
}

/** @type {(value: unknown, place: Place) => Editor} */
function jsonEditor(value, { name }) {
  const area = element("textarea", { className: "mono", rows: 2, placeholder: "JSON", ariaLabel: name, spellcheck: false });
  area.value = value === undefined ? "" : stringify(value);
  return { element: area, read: () => readJson(area) };
}

/** @type {(schema: Schema, value: unknown, place: Place) => Editor} */
function textEditor(schema, value, { name }) {
  const isNumber = typesOf(schema)[0] !== "string";
  const placeholder = "default" in schema ? stringify(schema.default) : String(schema.format ?? "");
  const shared = { ariaLabel: name, placeholder, value: value instanceof Digits ? value.text : String(value ?? "") };
  // A one-line field would drop the line breaks of a text.
  const input = isNumber ? element("input", shared) : element("textarea", { ...shared, rows: 1 });
  const read = () => {
    if (!input.value) return value === "" ? "" : undefined;
    return isNumber && NUMBER.test(input.value.trim()) ? new Digits(input.value.trim()) : input.value;
  };
  return { element: input, read };
}

/** @type {(constants: unknown[], value: unknown, place: Place) => Editor} */
function choiceEditor(constants, value, { name, isRequired }) {
  const isListed = value === undefined || fits({ enum: constants }, value);
  const choices = [...(isRequired && constants.length === 1 ? [] : [undefined]), ...constants, ...(isListed ? [] : [value])];
  const select = element("select", { ariaLabel: name });
  for (const one of choices) {
    const label = one === undefined ? "Not set" : (typeof one === "string" && one) || stringify(one);
    select.append(element("option", { selected: stringify(one) === stringify(value) }, label));
  }
  return { element: select, read: () => choices[select.selectedIndex] };
}

/** @type {(value: unknown, place: Place) => Editor} */
function fileEditor(value, { name }) {
  const input = element("input", { type: "file", ariaLabel: name });
  const given = hint(value !== undefined && "The JSON has a file. Choose one to replace it.");
  let file = value;
  input.addEventListener("change", async () => {
    const chosen = input.files?.[0];
    const isTooLarge = (chosen?.size ?? 0) > LARGEST_FILE;
    input.setCustomValidity(isTooLarge ? "The playground takes files of up to 1 MiB." : "");
    input.reportValidity();
    const bytes = chosen && !isTooLarge ? new Uint8Array(await chosen.arrayBuffer()) : undefined;
    file = bytes && { filename: chosen?.name, content_base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
    given.hidden = true;
    changed(input);
  });
  return { element: element("div", {}, input, given), read: () => file };
}

/** @type {(schema: Schema, value: unknown, place: Place) => Editor} */
function membersEditor(schema, value, place) {
  const given = objectOf(value);
  const isRequired = (/** @type {string} */ name) => listOf(schema.required).includes(name);
  // `_resume` is the server's own, and comes with a note's `next`.
  const members = Object.entries(objectOf(schema.properties)).filter(([name]) => name !== "_resume");
  const editors = members
    .toSorted(([one], [other]) => Number(isRequired(other)) - Number(isRequired(one)))
    .map(([name, member]) => {
      const within = { ...place, name: place.name ? `${place.name}.${name}` : name, isRequired: isRequired(name), depth: place.depth + 1 };
      return { name, ...field(member, Object.hasOwn(given, name) ? given[name] : undefined, within) };
    });
  const read = () => {
    const typed = Object.fromEntries(editors.map((editor) => [editor.name, editor.read()]));
    return Object.fromEntries(Object.entries({ ...given, ...typed }).filter(([, one]) => one !== undefined));
  };
  return { element: element("div", { className: "stack" }, ...editors.map((editor) => editor.element)), read };
}

/**
 * An optional object's fields are made only when it is asked for, so a schema may be recursive.
 * @type {(schema: Schema, value: unknown, place: Place) => Editor}
 */
function objectEditor(schema, value, place) {
  const box = element("div", { className: "nested", role: "group", ariaLabel: place.name });
  /** @type {Editor | undefined} */
  let members;
  /** @type {(isOpen: boolean, initial?: unknown) => void} */
  const show = (isOpen, initial) => {
    members = isOpen ? membersEditor(schema, initial, place) : undefined;
    const label = isOpen ? "Leave out" : "Fill in";
    const toggle = button(label, `${label} ${place.name}`, () => {
      show(!isOpen);
      all(box, "input, select, textarea, button")[0]?.focus();
      changed(box);
    });
    box.replaceChildren(members?.element ?? "", place.isRequired ? "" : toggle);
  };
  show(place.isRequired || value !== undefined, value);
  return { element: box, read: () => members?.read() };
}

/** @type {(schema: Schema, value: unknown, place: Place) => Editor} */
function listEditor(schema, value, place) {
  /** @type {Set<Editor>} */
  const items = new Set();
  let made = 0;
  /** @param {unknown} initial */
  const addItem = (initial) => {
    const name = `${place.name}[${made++}]`;
    const item = field(schema.items, initial, { ...place, name, isRequired: true, depth: place.depth + 1 });
    const remove = button("Remove", `Remove ${name}`, () => {
      items.delete(item);
      item.element.remove();
      add.focus();
      changed(box);
    });
    remove.classList.add("remove");
    item.element.firstElementChild?.append(remove);
    items.add(item);
    add.before(item.element);
    return item.element;
  };
  const add = button("Add an item", `Add an item to ${place.name}`, () => {
    all(addItem(undefined), "textarea, select, input:not([type=checkbox])")[0]?.focus();
    changed(box);
  });
  const box = element("div", { className: "nested", role: "group", ariaLabel: place.name }, add);
  listOf(value).forEach(addItem);
  const read = () => {
    const list = [...items].map((item) => item.read()).filter((item) => item !== undefined);
    return list.length || (Array.isArray(value) && !value.length) ? list : undefined;
  };
  return { element: box, read };
}

/** @type {(forms: Schema[], value: unknown, place: Place) => Editor} */
function unionEditor(forms, value, place) {
  const membersOf = (/** @type {Schema} */ form) =>
    Object.entries(objectOf(form.properties)).map(([name, one]) => ({ name, schema: resolved(one, place.root) }));
  const labelOf = (/** @type {Schema} */ form) => {
    const members = membersOf(form);
    const tag = members.find(({ schema }) => constantsOf(schema).length === 1);
    if (tag) return `${tag.name}: ${stringify(constantsOf(tag.schema)[0])}`;
    const names = members.length ? members.map(({ name }) => name) : constantsOf(form).map((one) => stringify(one));
    return `${form.title ?? typesOf(form)[0] ?? "one of"}${names.length ? ` (${names.slice(0, 4).join(", ")})` : ""}`;
  };
  const likeness = (/** @type {Schema} */ form) =>
    Number(fits(form, value)) + membersOf(form).filter(({ name, schema }) => fits(schema, objectOf(value)[name])).length;
  const scores = forms.map(likeness);
  const select = element("select", { ariaLabel: `The form of ${place.name}` });
  select.append(...forms.map((form) => element("option", {}, labelOf(form))));
  select.selectedIndex = scores.indexOf(Math.max(...scores));

  let editor = editorOf(forms[select.selectedIndex], value, place);
  select.addEventListener("input", () => {
    const old = editor.element;
    editor = editorOf(forms[select.selectedIndex], undefined, place);
    old.replaceWith(editor.element);
  });
  return { element: element("div", { className: "stack tight" }, select, editor.element), read: () => editor.read() };
}
