// One stored array. The page follows it when it is replaced, appended to or deleted.
import { arrayPath, arrays, followArrays, storedArray } from "../api/arrays.js";
import { isAdmin } from "../api/session.js";
import { arrayContent } from "../report/array.js";
import { showStatistics } from "../report/columns.js";
import { fill, h } from "../ui/dom.js";
import { arrayType, bytes } from "../ui/format.js";
import { card, page, redrawn, section } from "../ui/layout.js";
import { noticeOf } from "../ui/notice.js";
/** @import { StoredArray } from "../api/types.js" */

/**
 * @param {AbortSignal} signal
 * @param {string} name
 */
export async function arrayView(signal, name) {
  await followArrays(signal);
  let working = Promise.resolve();
  let shown = new AbortController();
  const { element, show } = redrawn("", (/** @type {StoredArray | undefined} */ array) => {
    shown.abort();
    if (!array) return noticeOf({ title: "Not found", detail: `No array is stored as “${name}”.` });
    const gone = AbortSignal.any([signal, (shown = new AbortController()).signal]);
    const statistics = h("div", { class: "stack tight" });
    // One version's at a time, however fast they come.
    if (isAdmin())
      working = working.then(() => (gone.aborted ? fill(statistics) : showStatistics(statistics, array, gone)));
    return card(
      name,
      `${arrayType(array)} · ${bytes(array.bytes)}`,
      section(null, arrayContent({ ...array, url: arrayPath(name) }, name)),
      isAdmin() && section("Statistics", statistics),
    );
  });
  arrays.watch(() => show(storedArray(name)), signal);
  show(storedArray(name));
  return page("Array", null, h("div", {}, h("a", { href: "#/arrays" }, "← All arrays")), element);
}
