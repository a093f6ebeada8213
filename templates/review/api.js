// Calls to the server.

/** @import { Json, Problem } from "./types.js" */

/** The server did not do what was asked. */
export class Refusal extends Error {
  /** @param {Problem[]} problems */
  constructor(problems) {
    super(problems[0]?.message);
    this.problems = problems;
  }
}

/** Not every browser has these yet. */
const exact = /** @type {{rawJSON?: (text: string) => object, isRawJSON?: (value: unknown) => boolean}} */ (JSON);

/**
 * Keeps the digits of an integer that is too long for a float, such as an account number.
 * @param {string} text
 * @returns {Json}
 */
export function parseJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: Json, context?: {source?: string}) => Json} */
  const keepDigits = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source && exact.rawJSON
      ? exact.rawJSON(context.source)
      : value;
  return JSON.parse(text, keepDigits);
}

/** @param {Json} value */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !exact.isRawJSON?.(value);

/**
 * @param {string} path
 * @param {RequestInit} [request]
 * @returns {Promise<Json>}
 */
async function send(path, request) {
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Refusal([{ message: "everypath has stopped", help: "start `everypath review --web` again" }]);
  });
  const text = await response.text();
  if (!response.headers.get("content-type")?.includes("json")) throw new Refusal([{ message: text }]);
  if (!response.ok) throw new Refusal(parseJson(text).problems);
  return parseJson(text);
}

/** @param {string} path */
export const get = (path) => send(path);

/**
 * @param {string} path
 * @param {Json} body
 */
export const post = (path, body) =>
  send(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

/**
 * @param {File} file
 * @returns {Promise<{name: string}>}
 */
export const upload = (file) => send(`document?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });

/**
 * @param {unknown} error
 * @returns {Problem[]}
 */
export function problemsOf(error) {
  if (error instanceof Refusal) return error.problems;
  throw error;
}
