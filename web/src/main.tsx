import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/result.css";
import "./styles/query.css";
import "./styles/network.css";
import "./styles/health.css";
import "./styles/start.css";

import { render } from "preact";

import { startPolling } from "./live/server";
import { App } from "./shell/app";

const root = document.getElementById("app");
if (root !== null) {
  startPolling();
  render(<App />, root);
}
