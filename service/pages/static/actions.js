// What every page has: buttons that send one request, and times in the reader's own zone.

import { handler, request } from "./api.js";

for (const button of document.querySelectorAll("[data-send]")) {
  const { send, confirm: question, then } = button.dataset;
  button.onclick = handler(async () => {
    if (question && !confirm(question)) return;
    await request(...send.split(" "));
    if (then) location.assign(then);
  });
}

for (const time of document.querySelectorAll("time")) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
}
