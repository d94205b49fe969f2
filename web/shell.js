// What stands around every view: the default device's state, the banner, the theme and the token.
import { defaultDevice, devices, refusal } from "./api/devices.js";
import { connection, forgetToken, restarted, role, token } from "./api/session.js";
import { button } from "./ui/controls.js";
import { byId, fill, h, svg } from "./ui/dom.js";
import { moment } from "./ui/format.js";
import { badge, tag } from "./ui/layout.js";
import { inBrowser } from "./ui/storage.js";
import { pin } from "./ui/tray.js";

function themeButton() {
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = inBrowser.get("theme") ?? "system";
  const toggle = () => {
    const shown = root.dataset.theme === "system" ? system() : root.dataset.theme;
    const other = shown === "dark" ? "light" : "dark";
    root.dataset.theme = other === system() ? "system" : other;
    inBrowser.set("theme", root.dataset.theme);
  };
  const icon = svg(
    "svg",
    { viewBox: "0 0 16 16", width: 16, height: 16, "aria-hidden": "true" },
    svg("circle", { cx: 8, cy: 8, r: 6.5, fill: "none", stroke: "currentColor", "stroke-width": 1.5 }),
    svg("path", { d: "M8 1.5a6.5 6.5 0 0 1 0 13z", fill: "currentColor" }),
  );
  const label = "Switch between light and dark";
  return button(icon, toggle, { class: "quiet icon", "aria-label": label, title: label });
}

function bannerText() {
  if (connection.value === "lost") {
    const { code, detail } = refusal.value ?? {};
    return detail && code !== "unreachable" ? detail : "The connection to clserve is lost. Trying again…";
  }
  const device = defaultDevice();
  if (connection.value !== "up" || !devices.value || (device && device.state !== "failed")) return "";
  return device ? "The default device has failed." : "There is no device to run jobs on.";
}

export function startShell() {
  const state = h("span", { class: "device-state" });
  const forget = button("Forget token", forgetToken, { class: "quiet small" });
  const banner = byId("banner");
  let bannerShown = "";
  fill(byId("tools"), state, forget, themeButton());
  byId("skip").addEventListener("click", () => byId("view").focus());

  // A file that misses its drop zone would replace the page.
  for (const type of /** @type {const} */ (["dragover", "drop"])) {
    addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  }

  const restartNotice = h("p");
  restarted.watch((when) => {
    fill(
      restartNotice,
      h("strong", {}, "clserve has restarted. "),
      `Since ${moment(when ?? new Date())} its earlier jobs are gone, and so are arrays and functions that it held only in memory. Your drafts are safe.`,
    );
    pin(restartNotice);
  });

  const update = () => {
    const up = connection.value === "up";
    const device = connection.value === "locked" ? undefined : defaultDevice();
    fill(state, device && [h("span", { title: device.name }, device.name), badge(up ? device.state : "offline")]);
    if (up && role.value && role.value !== "admin") state.append(tag(`${role.value} token`));
    forget.hidden = !token.value || !up;
    const text = bannerText();
    if (text === bannerShown) return;
    bannerShown = text;
    fill(banner, text && h("p", { class: "banner" }, text, up && [" ", h("a", { href: "#/devices" }, "See why")]));
  };
  for (const source of [devices, connection, refusal, role, token]) source.watch(update);
  update();
}
