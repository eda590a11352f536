// From chosen files, or the example, to a dataset. A refusal offers what would settle it.

import { $, Problem, follow, handler, make, request, showProgress } from "./api.js";
import * as files from "./files.js";
import { chosenOptions, offerChoices } from "./options.js";

const form = $("#upload");

async function offer(found) {
  if (!found.length) return;
  await files.add(found);
  $("#name").value ||= (files.inField("graphs")[0] ?? found[0]).path.split("/")[0].replace(/\.[a-z.]+$/i, "");
  form.hidden = false;
  $("#refusal").hidden = true;
  $("select", form)?.focus();
}

async function upload() {
  if (!files.inField("graphs").length) throw new Problem({ detail: "Mark a file as “Networks”." });
  const body = new FormData();
  body.append("options", JSON.stringify(chosenOptions(form)));
  for (const field of ["graphs", "nodes", "subjects"]) {
    for (const { file, path } of files.inField(field)) {
      body.append(field, file, path.slice(path.indexOf("/") + 1)); // below the chosen folder
    }
  }
  const onUpload = (share) => showProgress("Uploading", share);
  const accepted = await request("POST", "/v1/datasets", { body, onUpload });
  showProgress("Reading the files");
  const dataset = await follow(accepted.links.self);
  if (dataset.status === "succeeded") return location.assign(`/datasets/${dataset.id}`);
  await request("DELETE", dataset.links.self); // the files are still here, to be sent again
  throw new Problem(dataset.error ?? { detail: "The reading was cancelled." });
}

function refuse(problem) {
  const box = $("#refusal");
  const pieces = problem.message.split("`"); // which marks the names of options
  $("p", box).replaceChildren(...pieces.map((text, n) => (n % 2 ? make("code", {}, text) : text)));
  $("#choices").replaceChildren(...offerChoices(problem.body?.choices ?? {}));
  box.hidden = false;
  box.focus();
}

form.onsubmit = handler(async () => {
  $("#refusal").hidden = true;
  showProgress("Uploading");
  $("#progress").scrollIntoView({ block: "nearest" });
  await upload().catch(refuse);
  showProgress(null);
});

form.onreset = () => {
  files.clear();
  $("#settled").replaceChildren();
  form.hidden = true;
  $("[data-opens]").focus();
};

for (const button of document.querySelectorAll("[data-opens]")) {
  const input = document.getElementById(button.dataset.opens);
  button.onclick = () => input.click();
  input.onchange = handler(() => offer(files.picked(input)).finally(() => (input.value = "")));
}

// The whole window takes a drop, or a near miss would open the file in place of the page.
window.ondragover = (event) => {
  event.preventDefault();
  $("#drop").classList.add("over");
};
window.ondragleave = () => $("#drop").classList.remove("over");
window.ondrop = handler(async ({ dataTransfer }) => {
  $("#drop").classList.remove("over");
  await offer(await files.dropped(dataTransfer));
});

$("#example").onclick = handler(async ({ target }) => {
  showProgress("Simulating 20 brains, with four planted asymmetries");
  try {
    const accepted = await request("POST", "/v1/jobs", { body: JSON.parse(target.dataset.spec) });
    const job = await follow(accepted.links.self);
    const result = await request("GET", job.links.result);
    location.assign(`/datasets/${result.dataset}?question=sides`);
  } finally {
    showProgress(null);
  }
});
