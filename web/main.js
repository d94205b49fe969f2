import { watchDevices } from "./api/devices.js";
import { adoptLinkToken, shareToken } from "./api/session.js";
import { startRouter } from "./router.js";
import { startShell } from "./shell.js";

adoptLinkToken();
shareToken();
startShell();
startRouter();
watchDevices();
