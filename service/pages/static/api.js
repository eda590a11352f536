// Requests to the service, and what to show when one fails.

export const $ = (selector, root = document) => root.querySelector(selector);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export class Problem extends Error {
  constructor(body) {
    super(body.detail);
    this.body = body;
  }
}

// XMLHttpRequest, since fetch tells nothing of an upload's progress and cannot parse a page.
export function request(method, url, { body, headers = {}, type = "json", onUpload, signal } = {}) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open(method, url);
    xhr.responseType = type;
    if (body && !(body instanceof FormData)) {
      body = JSON.stringify(body);
      xhr.setRequestHeader("Content-Type", "application/json");
    }
    for (const header of Object.entries(headers)) xhr.setRequestHeader(...header);
    if (onUpload) xhr.upload.onprogress = (event) => onUpload(event.loaded / event.total);
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.onabort = () => resolve(null);
    const fail = (detail) => reject(new Problem({ status: xhr.status, detail }));
    xhr.onerror = () => fail("The service cannot be reached, or a file has changed. Try again.");
    xhr.onload = () => {
      if (xhr.status < 400) resolve(xhr.response);
      else if (xhr.status === 401 && !headers.Authorization) fail("Reload the page to sign in.");
      else if (xhr.response?.detail) reject(new Problem(xhr.response));
      else fail(`The service answered with error ${xhr.status}. Try again.`);
    };
    xhr.send(body);
  });
}

export function showProgress(words, fraction) {
  const box = $("#progress");
  box.hidden = !words;
  if (!words) return;
  const sentence = words[0].toUpperCase() + words.slice(1);
  if ($("label", box).textContent !== sentence) $("label", box).textContent = sentence;
  if (fraction) $("progress", box).value = fraction;
  else $("progress", box).removeAttribute("value");
}

// Resolves with the dataset or job once it has ended. The work outlasts an outage, so this does.
export async function follow(path) {
  for (;;) {
    try {
      const work = await request("GET", path, { headers: { Prefer: "wait=1" } });
      if (!["queued", "running"].includes(work.status)) return work;
      showProgress(work.progress.stage, work.progress.fraction);
    } catch (problem) {
      if (problem.body.status >= 400 && problem.body.status < 500) throw problem;
      showProgress("Waiting for the service to come back");
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

// A listener that runs once at a time, and shows what went wrong.
export function handler(act) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = $("#trouble").hidden = true;
    await act(event).catch(showTrouble);
    busy = false;
  };
}

export function showTrouble(problem) {
  Object.assign($("#trouble"), { textContent: problem.message, hidden: false });
}
