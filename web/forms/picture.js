// The daemon decodes no pictures, so the browser turns one into a .npy file.
import { invalid } from "../api/problem.js";

/** @param {File} file */
export const isPicture = (file) => /^image\/(png|jpeg|gif|webp|avif|bmp)$/.test(file.type);

/**
 * @param {number[]} shape
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {string} name
 */
function npyFile(shape, bytes, name) {
  const header = `${`{'descr': '|u1', 'fortran_order': False, 'shape': (${shape.join(", ")}), }`.padEnd(117)}\n`;
  return new File([Uint8Array.of(0x93), "NUMPY", Uint8Array.of(1, 0, header.length, 0), header, bytes], name);
}

/**
 * As uint8 [height, width, channels], or [height, width] for grey.
 * @param {File} file
 * @param {number} channels 1, 3 or 4
 * @param {string} field
 */
export async function pictureAsNpy(file, channels, field) {
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(() => {
    throw invalid(field, `This browser cannot read the picture “${file.name}”.`);
  });
  const { width, height } = bitmap;
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(width, height).getContext("2d"));
  canvas.drawImage(bitmap, 0, 0);
  const { data } = canvas.getImageData(0, 0, width, height);
  const bytes = new Uint8Array(width * height * channels);
  for (let from = 0, to = 0; from < data.length; from += 4) {
    if (channels === 1) bytes[to++] = Math.round(0.299 * data[from] + 0.587 * data[from + 1] + 0.114 * data[from + 2]);
    else for (let channel = 0; channel < channels; channel++) bytes[to++] = data[from + channel];
  }
  const shape = channels === 1 ? [height, width] : [height, width, channels];
  return npyFile(shape, bytes, `${file.name.replace(/\.\w+$/, "")}.npy`);
}
