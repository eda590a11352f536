// How to read the files: what the form says, and the answers to refusals.

import { $, make } from "./api.js";

const WORDS = JSON.parse($("#settled").dataset.words);
const LISTS = ["node_columns"];

function valueOf({ name, type, value }) {
  if (type !== "text") return JSON.parse(value);
  return LISTS.includes(name) ? value.split(",") : value;
}

// `columns.weight` nests. A later control overrides an earlier one.
export function chosenOptions(form) {
  const options = {};
  for (const control of form.querySelectorAll("[name]")) {
    if (!control.value.trim() || (control.type === "checkbox" && !control.checked)) continue;
    const [name, inner] = control.name.split(/\.(.*)/);
    const value = inner ? { [inner]: valueOf(control) } : valueOf(control);
    options[name] = value.constructor === Object ? { ...options[name], ...value } : value;
  }
  return options;
}

const inWords = (choice) =>
  choice.constructor === Object
    ? Object.entries(choice).map(([name, value]) => `${name} ${value}`).join(", ")
    : [choice].flat().join(", ");

// An answer stays in view, where it can be changed or taken back.
function settle(name, ...parts) {
  [...$("#settled").children].find((old) => $("input", old).name === name)?.remove();
  $("#settled").append(make("label", {}, ...parts));
}

// A button for each value. It sends the files again with that answer.
export function offerChoices(choices) {
  return Object.entries(choices).flatMap(([name, values]) => {
    const { label = name, values: wording = {} } = WORDS[name] ?? {};
    if (!values.length) {
      const answered = [...$("#settled").querySelectorAll("input")].some((old) => old.name === name);
      if (!answered) settle(name, `${label} `, make("input", { name }));
      return [];
    }
    const buttons = values.map((choice) => {
      const value = JSON.stringify(choice);
      const words = wording[value] ?? inWords(choice);
      const tick = make("input", { type: "checkbox", checked: true, name, value });
      const onclick = () => {
        settle(name, tick, ` ${label}: ${words}`);
        tick.form.requestSubmit();
      };
      return make("button", { type: "button", onclick }, words);
    });
    return make("fieldset", { className: "buttons" }, make("legend", {}, label), ...buttons);
  });
}
