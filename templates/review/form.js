// Forms made from schemas. Each control edits one place in the chosen case.

import { edit } from "./actions.js";
import { isObject, parseJson } from "./api.js";
import { button, h, inputOf, menu, sentence, spaced } from "./dom.js";
import { chosenRun, redraw, store, valueAt } from "./store.js";

/** @import { Child, Field, Form, Json, Place } from "./types.js" */

const PLACEHOLDER = "<fill in";

/** @type {Form} */
export const TEXT = { control: "text" };
/** @type {Form} */
export const ANY = { control: "json" };

/**
 * @param {Json[]} members
 * @returns {Form}
 */
export const oneOf = (members) => ({ control: "choice", members });

/** @param {Json} value */
const isUnfilled = (value) => value === undefined || (typeof value === "string" && value.startsWith(PLACEHOLDER));

/** @param {Json} value */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/**
 * @param {Place} place
 * @param {boolean} [withParts] Those of what lies within it too.
 */
function problemsAt(place, withParts = false) {
  const key = place.join("/");
  const isHere = (at = "") => at === key || (withParts && at.startsWith(`${key}/`));
  return store.typos.get(key)?.problems ?? chosenRun()?.problems.filter(({ at }) => isHere(at?.join("/"))) ?? [];
}

/**
 * A label, its control, and what is wrong there.
 * @param {string} label
 * @param {Place} place
 * @param {Form} form
 * @returns {HTMLElement}
 */
export function field(label, place, form, required = false) {
  const value = valueAt(place);
  const isNested = (form.control === "object" && isObject(value)) || (form.control === "list" && Array.isArray(value));
  const problems = problemsAt(place, !isNested);
  const notes = [
    ...problems.map(({ message }) => h("p.problem", {}, sentence(message))),
    form.description && h("p.muted.small", {}, form.description),
  ];
  const remove = !required && button("Leave out", () => edit(place, undefined), { look: "link" });
  if (isNested) {
    const heading = h("div.row", {}, h("span.muted", {}, label), remove);
    return h("div.stack.tight", { "data-key": label }, heading, notes, h("div.nested", {}, parts(place, form)));
  }
  const input = control(label, place, form, required);
  input.setAttribute("aria-invalid", String(problems.length > 0));
  return h("div.field", { "data-key": label }, h("span.label", {}, label), h("div.control", {}, input, notes));
}

/**
 * The fields of an object, or else one control for the whole value.
 * @param {string} label
 * @param {Place} place
 * @param {Form} form
 */
export function fields(label, place, form) {
  const value = valueAt(place);
  return form.control === "object" && (value === undefined || isObject(value))
    ? parts(place, form)
    : field(label, place, form);
}

/**
 * @param {Place} place
 * @param {Form} form Of an object or a list.
 */
function parts(place, form) {
  const value = valueAt(place);
  /** @type {Child[]} */
  let children = [];
  if (form.control === "object") {
    const others = Object.keys(value ?? {}).filter((key) => !form.fields.some((known) => known.key === key));
    /** @type {Field[]} */
    const all = [...form.fields, ...others.map((key) => ({ key, required: false, form: ANY }))];
    children = all.map(({ key, required, form }) => field(spaced(key), [...place, key], form, required));
  } else if (form.control === "list") {
    const add = () => edit([...place, value.length], value.at(-1) ?? emptyOf(form.items));
    children = [
      ...[...value.keys()].map((at) => field(`item ${at + 1}`, [...place, at], form.items)),
      h("div.row", {}, button("Add an item", add, { look: "link" })),
    ];
  }
  return h("div.fields.stack", {}, children);
}

/** @param {Form} form */
const emptyOf = (form) => (form.control === "object" ? {} : form.control === "list" ? [] : `${PLACEHOLDER}>`);

/**
 * @param {string} label
 * @param {Place} place
 * @param {Form} form
 * @param {boolean} required
 */
function control(label, place, form, required) {
  const value = valueAt(place);
  if (form.control === "choice") {
    const members = [...form.members, ...(isUnfilled(value) ? [] : [value])];
    const options = new Map(members.map((member) => [JSON.stringify(member), asText(member)]));
    const choose = (/** @type {string} */ json) => edit(place, json ? parseJson(json) : undefined);
    return menu(
      label,
      isUnfilled(value) ? "" : JSON.stringify(value),
      [["", form.hint ? `${form.hint} (by default)` : required ? "Choose…" : "—"], ...options],
      choose,
    );
  }
  if ((form.control === "object" || form.control === "list") && isUnfilled(value)) {
    return button("Add", () => edit(place, emptyOf(form)), { look: "link" });
  }
  const isJson = form.control !== "text" && form.control !== "number";
  const typo = store.typos.get(place.join("/"));
  return h(isJson ? "textarea.code" : "input", {
    "aria-label": label,
    rows: isJson && 1,
    inputmode: form.control === "number" && "decimal",
    spellcheck: "false",
    placeholder: value === "" ? "empty text" : form.hint || (required ? "required" : "left out"),
    value: typo?.text ?? (isUnfilled(value) ? "" : isJson ? JSON.stringify(value, null, 2) : asText(value)),
    oninput: (/** @type {Event} */ event) => typed(place, form, inputOf(event).value),
  });
}

/**
 * Text in a number's field is passed on, for the validator to object to.
 * @param {Place} place
 * @param {Form} form
 * @param {string} text
 */
function typed(place, form, text) {
  // An item that was removed as it is retyped would hand its field to the next one.
  if (text === "") return edit(place, typeof place.at(-1) === "number" ? `${PLACEHOLDER}>` : undefined);
  if (form.control === "text") return edit(place, text);
  const isNumeral = /^\s*[-+]?(\d+\.?\d*|\.\d+)\s*$/.test(text);
  try {
    edit(place, parseJson(text));
  } catch {
    if (form.control === "number") return edit(place, isNumeral ? Number(text) : text);
    store.typos.set(place.join("/"), { text, problems: [{ message: 'this is not JSON; text goes in "quotes"' }] });
    redraw();
  }
}
