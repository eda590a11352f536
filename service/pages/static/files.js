// The files that were dropped or chosen, and what each one is.

import { $, request } from "./api.js";

const FIELDS = { graph: "graphs", nodes: "nodes", subjects: "subjects", document: "" };
const LIKE_LABELS = /(node|label|atlas|lut|lookup|region)[^/]*$/i;
const FEW = 6; // files whose names differ only in their numbers get one row, if there are more

const chosen = new Map(); // by path: { path, file, field }

export async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return entries.length ? (await Promise.all(entries.map(walk))).flat() : picked(transfer);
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
  const likely = inField("graphs").filter(({ path }) => LIKE_LABELS.test(path));
  if (likely.length === 1 && inField("graphs").length > 1 && !inField("nodes").length) {
    likely[0].field = "nodes";
  }
  list();
}

export function clear() {
  chosen.clear();
  list();
}

const sorted = () => [...chosen.values()].sort((a, b) => a.path.localeCompare(b.path));
export const inField = (field) => sorted().filter((each) => each.field === field);

function list() {
  const alike = Map.groupBy(sorted(), ({ path, field }) => field + path.replace(/\d+/g, "#"));
  const rows = [...alike.values()].flatMap((all) => (all[FEW] ? [all] : all.map((one) => [one])));
  $("#files").replaceChildren(...rows.map(row));
}

function row(files) {
  const item = $("#file").content.cloneNode(true);
  const others = files.length > 1 ? ` and ${files.length - 1} like it` : "";
  $("span", item).textContent = files[0].path + others;
  $("select", item).value = files[0].field;
  $("select", item).onchange = ({ target }) => files.forEach((each) => (each.field = target.value));
  return item;
}
