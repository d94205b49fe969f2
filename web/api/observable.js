/**
 * A value that tells its watchers when it changes.
 * @template T
 */
export class Observable {
  #changes = new EventTarget();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    this.#changes.dispatchEvent(new Event("change"));
  }

  /**
   * @param {(value: T) => void} watcher
   * @param {AbortSignal} [signal] Ends the watch.
   */
  watch(watcher, signal) {
    this.#changes.addEventListener("change", () => watcher(this.value), { signal });
  }
}
