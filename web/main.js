import { watchDevices } from "./api/devices.js";
import { adoptLinkToken } from "./api/session.js";
import { startRouter } from "./router.js";
import { startShell } from "./shell.js";

adoptLinkToken();
startShell();
startRouter();
watchDevices();
