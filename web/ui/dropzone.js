import { fill, h } from "./dom.js";
import { bytes } from "./format.js";

/**
 * Takes a file that is dropped on it or picked through it.
 * @param {{label: string, field?: string, file?: File, onFile: (file: File) => void}} options
 */
export function dropzone({ label, field, file, onFile }) {
  const text = h("span");
  /** @param {File} [chosen] */
  const describe = (chosen) =>
    fill(
      text,
      h("strong", {}, chosen ? chosen.name : "Drop a file here, or choose one"),
      h("span", { class: "note" }, chosen ? bytes(chosen.size) : ".npy, CSV, text, JSON or raw values"),
    );
  /** @param {FileList | null | undefined} files */
  const take = (files) => {
    if (!files?.length) return;
    describe(files[0]);
    onFile(files[0]);
  };
  const input = h("input", { type: "file", class: "unseen", "aria-label": label, "data-field": field });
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
