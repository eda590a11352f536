// The report's frame grows to its content, so that only the page scrolls.

import { $ } from "./api.js";

const frame = $("#report");

function fit() {
  const report = frame.contentDocument.documentElement;
  const resize = () => (frame.style.height = `${report.offsetHeight + 2}px`);
  new ResizeObserver(resize).observe(report);
  $("#drawing").hidden = true;
}

frame.onload = fit;
if (frame.contentDocument.URL !== "about:blank") fit();
