import { defaultDevice, devices } from "../api/devices.js";
import { isAdmin } from "../api/session.js";
import { endOf, timeline } from "../charts/timeline.js";
import { RUN_PRESETS } from "../forms/presets.js";
import { AS_TYPED, button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { bandwidth, bytes, count, counted } from "../ui/format.js";
import { badge, card, disclosure, facts, note, redrawn, row, section, tag } from "../ui/layout.js";
import { noticeOf } from "../ui/notice.js";
import { startBenchmark } from "./benchmark.js";
import { doctorPanels } from "./doctor.js";
import { startPreset } from "./run.js";
/** @import { Device } from "../api/types.js" */

/** @param {string[]} extensions */
function extensionSearch(extensions) {
  const list = h("ul", { class: "tags" });
  const tally = h("p", { class: "note", role: "status" });
  const input = h("input", {
    type: "search",
    placeholder: "Search, such as fp16",
    "aria-label": "Search the extensions",
    ...AS_TYPED,
  });
  const filter = () => {
    const found = extensions.filter((name) => name.toLowerCase().includes(input.value.trim().toLowerCase()));
    fill(
      list,
      found.map((name) => h("li", { class: "tag mono" }, name)),
    );
    fill(tally, found.length < extensions.length && `${count(found.length)} of ${count(extensions.length)} match.`);
  };
  input.addEventListener("input", filter);
  filter();
  return [input, tally, list];
}

/** @param {Device} device */
const identity = ({ vendor, platform, version, driver_version }) =>
  facts([
    ["Vendor", vendor],
    ["Platform", platform.name],
    ["Version", version],
    ["Driver", driver_version],
  ]);

/** @param {Device} device */
const limits = (device) =>
  facts([
    ["Compute units", count(device.compute_units)],
    ["Global memory", bytes(device.global_memory) + (device.unified_memory ? ", unified" : "")],
    ["Largest buffer", bytes(device.max_allocation)],
    ["Local memory", bytes(device.local_memory)],
    ["Largest work-group", count(device.max_work_group_size)],
    ["Double precision", device.fp64 ? "Yes" : "No"],
    ["Peak bandwidth", device.peak_gbs ? bandwidth(device.peak_gbs) : "Not measured"],
    ["Queued jobs", count(device.queued)],
    ["Restarts", count(device.restarts)],
  ]);

/** @param {Device} first */
function deviceCard(first) {
  const state = redrawn("row", (/** @type {Device} */ device) => [
    tag(device.type.toUpperCase()),
    device.default && tag("default"),
    badge(device.state),
  ]);
  const failure = redrawn(
    "slot section",
    (/** @type {string | undefined} */ detail) => detail && noticeOf({ title: "It failed to start", detail }),
  );
  const figures = redrawn("", limits);
  const startup = redrawn("", (/** @type {Device["startup"]} */ stages) =>
    stages?.length
      ? timeline(stages, endOf(stages), "Time since the start")
      : note("It has not started. Its first job starts it."),
  );
  const element = card(
    [h("span", { class: "muted" }, first.id), first.name],
    state.element,
    failure.element,
    section(null, identity(first)),
    h("div", { class: "panes" }, section("Limits and load", figures.element), section("Start-up", startup.element)),
    section(
      null,
      disclosure(counted(first.extensions.length, "extension"), false, extensionSearch(first.extensions)),
      disclosure(
        counted(first.dtypes.length, "dtype"),
        false,
        h(
          "ul",
          { class: "tags" },
          first.dtypes.map((name) => h("li", { class: "tag mono" }, name)),
        ),
      ),
    ),
  );
  /** @param {Device} device */
  const show = (device) => {
    state.show(device);
    failure.show(device.failure);
    figures.show(device);
    startup.show(device.startup);
  };
  return { element, show };
}

/**
 * @param {string} tab
 * @param {() => void} start
 */
const startIn = (tab, start) => () => {
  start();
  location.hash = `#/${tab}`;
};

/** @param {{name: string, type: string} | null} working The default device, unless it has failed. */
function headline(working) {
  if (!working) {
    const othersWork = devices.value?.some(({ state }) => state !== "failed");
    const title = othersWork ? "The default device is not working" : "No device is working";
    return h("div", {}, h("h1", {}, title), isAdmin() && h("p", {}, "The doctor says why, and what to do about it."));
  }
  const kind = working.type === "accelerator" ? "an accelerator" : `a ${working.type.toUpperCase()}`;
  return [
    h(
      "div",
      {},
      h("h1", {}, working.name),
      h("p", {}, `Jobs run on this device, ${kind}. It has run a test kernel and works.`),
    ),
    isAdmin() &&
      row(
        button(
          "Run a speed check",
          startIn("run", () => startPreset(RUN_PRESETS.speed)),
          { class: "primary" },
        ),
        button("Find where it beats the CPU", startIn("benchmark", startBenchmark)),
      ),
  ];
}

/** @param {AbortSignal} signal */
export function devicesView(signal) {
  const doctor = isAdmin() ? doctorPanels() : undefined;
  const head = redrawn("page-head with-actions", headline);
  /** @type {ReturnType<typeof deviceCard>[]} */
  let cards = [];
  const list = redrawn("slot stack", () => {
    cards = (devices.value ?? []).map(deviceCard);
    return cards.map(({ element }) => element);
  });
  let wasWorking = /** @type {boolean | null} */ (null);

  const update = () => {
    const all = devices.value ?? [];
    const device = defaultDevice();
    const working = device && device.state !== "failed" ? { name: device.name, type: device.type } : null;
    head.show(working);
    list.show(all.map(({ name, driver_version }) => [name, driver_version]));
    cards.forEach(({ show }, index) => show(all[index]));
    const looksWrong = !working || working.type === "cpu";
    if (wasWorking !== Boolean(working) && (looksWrong || wasWorking !== null)) doctor?.consult();
    wasWorking = Boolean(working);
  };
  devices.watch(update, signal);
  update();
  return h("div", { class: "stack" }, head.element, doctor?.urgent, list.element, doctor?.calm);
}
