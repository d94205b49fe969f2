// What the user has typed into a form. Nothing overwrites a draft but editing it, in the one tab that has it open.
import { Observable } from "../api/observable.js";
import { inBrowser, inTab } from "../ui/storage.js";

/**
 * @template D
 * @typedef {{name: string, draft: D, edited: number}} Kept `name` is its place in storage.
 */

/** @template {object} D */
export class Drafts {
  /** @type {Map<string, Kept<D>>} This tab's own: they have their files, and may be missing from storage. */
  #own = new Map();
  /** @type {{name?: string, edited?: number, previous?: string}} Where the open one is kept; what an example displaced. */
  #place;
  #prefix;
  #whole;
  /** Fires when the list may have changed. */
  changes = new Observable(0);

  /**
   * @param {string} form
   * @param {(draft: Partial<D>) => D} whole Fills in what a draft lacks.
   * @param {Partial<D>} starter
   * @param {string[]} [formerNames] Where an earlier release kept its drafts, oldest first.
   */
  constructor(form, whole, starter, formerNames = []) {
    this.#prefix = `draft:${form}:`;
    this.#whole = whole;
    formerNames.forEach((name, age) => {
      const kept = { draft: inBrowser.get(name), edited: Date.now() - formerNames.length + age };
      if (kept.draft && inBrowser.set(this.#prefix + name, kept)) inBrowser.remove(name);
    });
    // A new tab starts from the latest draft, but as a copy, since another tab may have it open.
    const [latest] = this.list();
    const { draft, ...place } = inTab.get(this.#prefix) ?? { draft: latest?.draft ?? starter, previous: undefined };
    this.#place = place;
    /** The open one. It is edited in place, and set only when another is opened. */
    this.open = new Observable(whole(draft));
  }

  /** @returns {Kept<D>[]} The latest first. */
  list() {
    const all = new Map(this.#own);
    for (const name of inBrowser.names(this.#prefix)) {
      const kept = inBrowser.get(name);
      if (kept?.edited > (all.get(name)?.edited ?? 0)) all.set(name, { ...kept, name, draft: this.#whole(kept.draft) });
    }
    return [...all.values()].sort((left, right) => right.edited - left.edited);
  }

  get openName() {
    return this.#place.name;
  }

  /** The draft that was open before an example. */
  get previous() {
    const { name, previous } = this.#place;
    return previous === name ? undefined : this.list().find((kept) => kept.name === previous);
  }

  /** @returns {boolean} Whether it will outlast the tab. */
  save() {
    let { name } = this.#place;
    const stored = name && inBrowser.get(name);
    if (!name || (stored && stored.edited !== this.#place.edited)) {
      name = this.#prefix + crypto.getRandomValues(new Uint32Array(2)).join("-");
    }
    const kept = { draft: this.open.value, edited: Date.now() };
    const lasts = inBrowser.set(name, kept);
    this.#own.set(name, { ...kept, name });
    this.#settle({ ...this.#place, name, ...(lasts && { edited: kept.edited }) }, kept.draft);
    return lasts;
  }

  /** @param {Partial<D>} example It becomes a draft once it is edited. */
  tryExample(example) {
    const { name, previous } = this.#place;
    this.#settle({ previous: name ?? previous ?? this.list().at(0)?.name }, this.#whole(example));
  }

  /** @param {Kept<D>} kept */
  reopen({ name, draft }) {
    this.#settle({ name, edited: inBrowser.get(name)?.edited }, draft);
  }

  /** @param {Kept<D>} kept */
  discard({ name }) {
    inBrowser.remove(name);
    this.#own.delete(name);
    this.changes.set(this.changes.value + 1);
  }

  /**
   * @param {{name?: string, edited?: number, previous?: string}} place
   * @param {D} draft
   */
  #settle(place, draft) {
    this.#place = place;
    if (!inTab.set(this.#prefix, { ...place, draft })) inTab.remove(this.#prefix);
    this.open.set(draft);
    this.changes.set(this.changes.value + 1);
  }
}
