// How to read the files: what the form says, and the answers to refusals.

import { $ } from "./api.js";

const WORDS = JSON.parse($("#settled").dataset.words);
const LISTS = ["node_columns"];

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

function valueOf({ name, type, value }) {
  if (type !== "text") return JSON.parse(value);
  return LISTS.includes(name) ? value.split(",") : value;
}

// `columns.weight` nests. A later control overrides an earlier one.
export function chosenOptions(form) {
  const options = {};
  for (const control of form.querySelectorAll("[name]")) {
    if (!control.value.trim() || (control.type === "checkbox" && !control.checked)) continue;
    const keys = control.name.split(".");
    const last = keys.pop();
    keys.reduce((outer, key) => (outer[key] ??= {}), options)[last] = valueOf(control);
  }
  return options;
}

// An answer stays in view, where it can be changed or taken back.
function settle(name, ...parts) {
  [...$("#settled").children].find((old) => $("input", old).name === name)?.remove();
  $("#settled").append(make("label", {}, ...parts));
}

// A button for each value. It submits the form, so the files go again with that answer.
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
      const words = wording[value] ?? (typeof choice === "object" ? value : `${choice}`);
      const tick = make("input", { type: "checkbox", checked: true, name, value });
      return make("button", { onclick: () => settle(name, tick, ` ${label}: ${words}`) }, words);
    });
    return make("fieldset", { className: "buttons" }, make("legend", {}, label), ...buttons);
  });
}
