// After each answer the service draws the form anew, and what changed is put in its place.

import { $, handler, request, showTrouble } from "./api.js";

const form = $("#ask");
let asking = new AbortController();

function answers(changed) {
  const query = new URLSearchParams();
  for (const control of form.querySelectorAll("[name]")) {
    const unticked = ["radio", "checkbox"].includes(control.type) && !control.checked;
    if (!unticked) query.append(control.name, control.value);
    if (control === changed && "resets" in changed.dataset) break;
  }
  return query;
}

// What is being typed is not sent yet, so text boxes are left out of the comparison.
const state = (element) =>
  JSON.stringify([
    element.textContent,
    [...element.querySelectorAll(":checked")].map((chosen) => chosen.value),
  ]);

// A field that has not changed stays, and so keeps its focus and its open menu.
function update(region, drawn, keep) {
  const wanted = [...drawn.children].map((fresh) => {
    const old = [...region.children].find((child) => child.id === fresh.id);
    return old && keep(old) && state(old) === state(fresh) ? old : fresh;
  });
  for (const child of [...region.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, place) => {
    if (region.children[place] !== child) region.insertBefore(child, region.children[place]);
  });
}

async function redraw(changed) {
  asking.abort();
  const { signal } = (asking = new AbortController());
  form.ariaBusy = true;
  const drawn = await request("GET", `?${answers(changed)}`, { type: "document", signal });
  if (signal.aborted) return;
  const focused = document.activeElement.id;
  const keep = (old) => !("resets" in changed.dataset) || !$("input", old);
  for (const region of form.querySelectorAll("[data-live]")) {
    update(region, drawn.getElementById(region.id), keep);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  form.ariaBusy = false;
  history.replaceState(null, "", `?${answers()}#ask`);
}

let redrawn = Promise.resolve();
form.onchange = (event) => (redrawn = redraw(event.target)).catch(showTrouble);

form.onsubmit = handler(async () => {
  // The spec must be that of the answers as they are now.
  while (form.ariaBusy === "true") await redrawn.catch(() => (redrawn = redraw(form)));
  if (!$("#spec")) return $("#plan").scrollIntoView();
  const job = await request("POST", "/v1/jobs", { body: JSON.parse($("#spec").dataset.spec) });
  location.assign(`/jobs/${job.id}`);
});

$("#shown")?.addEventListener("change", ({ target }) => {
  $("#matrix").src = new URL(`?${new URLSearchParams({ graph: target.value })}`, $("#matrix").src);
});
