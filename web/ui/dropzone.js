import { reportEdit } from "./controls.js";
import { fill, h } from "./dom.js";
import { bytes } from "./format.js";

/**
 * Takes files that are dropped on it or picked through it. Unless it takes `many`, it shows the one that it has.
 * @param {{label: string, accepts: string, field?: string, file?: File, many?: boolean}} options
 * @param {(file: File) => unknown} onFile
 */
export function dropzone({ label, accepts, field, file, many }, onFile) {
  const text = h("span");
  /** @param {File} [chosen] */
  const describe = (chosen) =>
    fill(
      text,
      h("strong", {}, chosen ? chosen.name : "Drop a file here, or choose one"),
      h("span", { class: "note" }, chosen ? bytes(chosen.size) : accepts),
    );
  /** @param {FileList | null | undefined} files */
  async function take(files) {
    for (const chosen of [...(files ?? [])].slice(0, many ? undefined : 1)) {
      if (!many) describe(chosen);
      await onFile(chosen);
    }
    reportEdit(zone);
  }
  const input = h("input", { type: "file", class: "unseen", multiple: many, "aria-label": label, "data-field": field });
  input.addEventListener("change", () => {
    take(input.files);
    input.value = ""; // so that the same file can be picked again once it has been edited
  });
  const zone = h("label", { class: "dropzone" }, input, text);
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    take(event.dataTransfer?.files);
  });
  describe(file);
  return zone;
}
