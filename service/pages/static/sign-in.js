import { $, handler, request } from "./api.js";

$("#sign-in").onsubmit = handler(async () => {
  const headers = { Authorization: `Bearer ${$("#key").value.trim()}` };
  await request("POST", "/sign-in", { headers });
  const next = new URLSearchParams(location.search).get("next") ?? "";
  // Joined to our origin, so that no link can send the reader on to another site.
  location.replace(location.origin + (next.startsWith("/") ? next : "/"));
});
