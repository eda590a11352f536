// The files that were dropped or chosen, and what each one is.

import { $, request } from "./api.js";

const FIELDS = { graph: "graphs", nodes: "nodes", subjects: "subjects", document: "" };
const LIKE_LABELS = /(node|label|atlas|lut|lookup|region)[^/]*$/i;
const FEW = 6; // files whose names differ only in their numbers get one row, if there are more

const chosen = new Map(); // by path: { path, file, field }

export async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return (await Promise.all(entries.map(walk))).flat();
}

export const picked = ({ files }) =>
  [...files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));

async function walk(entry) {
  const call = (object, method) => new Promise((done, fail) => object[method](done, fail));
  if (entry.isFile) return [{ file: await call(entry, "file"), path: entry.fullPath.slice(1) }];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await call(reader, "readEntries")).length; ) found.push(...some);
  return (await Promise.all(found.map(walk))).flat();
}

export async function add(files) {
  const roles = await request("POST", "/roles", { body: files.map(({ path }) => path) });
  files.forEach((each, place) => {
    if (roles[place] !== "junk") chosen.set(each.path, { ...each, field: FIELDS[roles[place]] });
  });
  if (!inField("nodes").length) guessLabels();
  list();
}

// One file that is named like labels, or else the one stranger beside a cohort's files.
function guessLabels() {
  const graphs = inField("graphs");
  const named = graphs.filter(({ path }) => LIKE_LABELS.test(path));
  const rows = inRows(graphs);
  const stranger = rows.length === 2 && graphs[FEW] && rows.find((files) => files.length === 1);
  const [likely] = named.length === 1 && graphs.length > 1 ? named : stranger || [];
  if (likely) likely.field = "nodes";
}

export function clear() {
  chosen.clear();
  list();
}

const sorted = () => [...chosen.values()].sort((a, b) => a.path.localeCompare(b.path));
export const inField = (field) => sorted().filter((each) => each.field === field);

function inRows(files) {
  const alike = Map.groupBy(files, ({ path, field }) => field + path.replace(/\d+/g, "#"));
  return [...alike.values()].flatMap((all) => (all[FEW] ? [all] : all.map((one) => [one])));
}

const list = () => $("#files").replaceChildren(...inRows(sorted()).map(row));

function row(files) {
  const item = $("#file").content.cloneNode(true);
  const others = files.length > 1 ? ` and ${files.length - 1} like it` : "";
  $("span", item).textContent = files[0].path + others;
  $("select", item).value = files[0].field;
  $("select", item).onchange = ({ target }) => files.forEach((each) => (each.field = target.value));
  return item;
}
