// The daemon's ops, and the functions of its expressions.
import { get } from "./client.js";
import { instance } from "./session.js";
/** @import { Catalogue } from "./types.js" */

/** @type {{instance: string, catalogue: Catalogue} | undefined} */
let known;

export async function catalogue() {
  if (known?.instance !== instance.value) known = { catalogue: await get("v1/ops"), instance: instance.value };
  return known.catalogue;
}
