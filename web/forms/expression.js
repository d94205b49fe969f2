// The text of an expression box: its statements, its errors' places, and what may be typed next.
import { invalid } from "../api/problem.js";
import { arrayType } from "../ui/format.js";
/** @import { Diagnostic, Op, StoredArray } from "../api/types.js" */
/** @import { Offer } from "../ui/completion.js" */

/** @typedef {{name?: string, text: string, line: number, column: number}} Statement It starts there, counted from 0. */

const COMMENTS_AND_STRINGS = /#.*|"[^"\n]*"|'[^'\n]*'/g;
const MOST_SUGGESTIONS = 8;

/**
 * As in Python, a line is a statement unless a bracket is open. Each may have a name: `m = mean(x)`.
 * @param {string} typed
 */
function statementsOf(typed) {
  /** @type {Statement[]} */
  const statements = [];
  let depth = 0;
  typed.split("\n").forEach((text, line) => {
    const code = text.replace(COMMENTS_AND_STRINGS, (found) => (found.startsWith("#") ? "" : "_"));
    if (depth > 0) {
      statements[statements.length - 1].text += `\n${text}`;
    } else if (code.trim()) {
      const [head = "", name] = /^\s*([a-z_]\w*)\s*=(?!=)\s*/i.exec(text) ?? [];
      statements.push({ name, text: text.slice(head.length), line, column: head.length });
    }
    depth = Math.max(depth + code.split(/[([]/).length - code.split(/[)\]]/).length, 0);
  });
  const unnamed = statements.filter(({ name }) => !name);
  if (statements.length > 1)
    unnamed.forEach((statement, index) => (statement.name = `result${index ? index + 1 : ""}`));
  return statements;
}

/**
 * The field `expr`.
 * @param {string} typed
 */
export function expressionsOf(typed) {
  const statements = statementsOf(typed);
  if (!statements.length) throw invalid("expr", "Type an expression, such as mean(x).");
  const twice = statements.find(({ name }, index) => statements.findIndex((other) => other.name === name) < index);
  if (twice) throw invalid("expr", `Two lines are named ${twice.name}. Give each a name of its own.`);
  return statements[0].name ? Object.fromEntries(statements.map(({ name, text }) => [name, text])) : statements[0].text;
}

/** @param {string} typed */
export const namesIn = (typed) => new Set(typed.replace(COMMENTS_AND_STRINGS, " ").match(/(?<![\w.])[a-z_]\w*/gi));

/**
 * A problem's diagnostics, moved from their own expression to their places in the box.
 * @param {string} typed
 * @param {{field?: string, diagnostics?: Diagnostic[]}} problem
 */
export function marksIn(typed, { field, diagnostics = [] }) {
  const start = statementsOf(typed).find(({ name }) => field === (name ? `expr.${name}` : "expr"));
  if (!start) return [];
  return diagnostics.map(({ line, column, ...rest }) => ({
    ...rest,
    line: line + start.line,
    column: column + (line === 1 ? start.column : 0),
  }));
}

/** @param {Op} op */
const signatureOf = ({ name, parameters }) =>
  `${name}(${parameters.map((parameter) => parameter.name + (parameter.default ? `=${parameter.default}` : "")).join(", ")})`;

/**
 * @param {string} before The text up to the caret.
 * @param {string} after
 * @param {{own: string[], arrays: StoredArray[], functions: Op[]}} known `own` names the form's arrays.
 * @returns {Offer}
 */
export function suggest(before, after, { own, arrays, functions }) {
  const [, table, key] = /([a-z_]\w*)\[((?:["'][^"'\]\n]*)?)$/i.exec(before) ?? [];
  if (table) {
    const stored = own.includes(table) ? undefined : arrays.find(({ name }) => name === table);
    const fits = (/** @type {string} */ name) => name && name.toLowerCase().startsWith(key.slice(1).toLowerCase());
    const suggestions = (stored?.columns ?? []).filter(fits).map((name) => ({
      label: name,
      about: `A column of ${table}`,
      text: (name.includes('"') ? `'${name}'` : `"${name}"`) + (after.startsWith("]") ? "" : "]"),
    }));
    return { typed: key, suggestions: suggestions.slice(0, MOST_SUGGESTIONS) };
  }
  const code = before.slice(before.lastIndexOf("\n") + 1).replace(/"[^"]*"|'[^']*'/g, " ");
  const [typed] = /(?<=^|[^\w.]|np\.)[a-z_]\w*$/i.exec(code) ?? [""];
  if (!typed || /[#"']/.test(code) || /^\w/.test(after)) return { typed, suggestions: [] };

  const named = statementsOf(before + after).flatMap(({ name }) => (name && before.includes(`${name} `) ? [name] : []));
  const all = [
    ...[...own, ...named].map((name) => ({ label: name, about: "From this form", text: name })),
    ...arrays
      .filter(({ name }) => /^[a-z_]\w*$/i.test(name) && !own.includes(name))
      .map((array) => ({ label: array.name, about: `Stored, ${arrayType(array)}`, text: array.name })),
    ...functions
      .filter(({ operator }) => !operator)
      .sort((left, right) => left.name.length - right.name.length)
      .map((op) => ({ label: signatureOf(op), about: op.summary, text: op.name + (after.startsWith("(") ? "" : "(") })),
  ];
  const fitting = all.filter(({ text }) => text.startsWith(typed));
  fitting.sort((left, right) => Number(right.text === typed) - Number(left.text === typed));
  return { typed, suggestions: fitting.slice(0, MOST_SUGGESTIONS) };
}
