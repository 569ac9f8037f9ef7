import { drawCharts } from "./charts.js";
import { keepLive } from "./live.js";

drawCharts(document);
keepLive();
