// Talking to the server. Every call is safe to repeat, so it is repeated until it is answered.
import { config, say } from "./config.js";

const PATIENCE_MS = 15000;
const OFFLINE = "offline";
const FAULT = "server_fault";
const trouble = document.getElementById("trouble");

// The server's considered "no". Besides its own codes there are "gone" (404) and "invalid" (400).
export class Refusal extends Error {
  constructor({ code, detail, exit }) {
    super(detail);
    Object.assign(this, { code, detail, exit });
  }
}

// Wait longer after each failure, but not once the connection is back.
export function backOff(failures) {
  return new Promise((resolve) => {
    setTimeout(resolve, Math.min(500 * 2 ** failures, 10000) * (0.75 + Math.random() / 2));
    addEventListener("online", resolve, { once: true });
  });
}

// Fetch a whole reply. It may be slow, but is given up when nothing has come for a while.
export async function download(url, options) {
  const stalled = new AbortController();
  const parts = [];
  let timer;
  const awaited = (promise) => {
    timer = setTimeout(() => stalled.abort(), PATIENCE_MS);
    return promise.finally(() => clearTimeout(timer));
  };
  const response = await awaited(fetch(url, { ...options, signal: stalled.signal }));
  const reader = response.body?.getReader();
  while (reader) {
    const { done, value } = await awaited(reader.read());
    if (done) break;
    parts.push(value);
  }
  return { status: response.status, headers: response.headers, parts };
}

export async function send(method, path, body = {}) {
  if (config.stand_in) return (await import("./stand-in.js")).answer(path, body);
  for (let failures = 0; ; failures++) {
    const reply = await attempt(method, path, body).catch(() => OFFLINE);
    const hasFailed = reply === OFFLINE || reply === FAULT;
    const notice = hasFailed ? say(reply) : "";
    if (trouble.textContent !== notice) trouble.textContent = notice;
    if (reply instanceof Refusal) throw reply;
    if (!hasFailed) return reply;
    await backOff(failures);
  }
}

// A page from a proxy or a hotel's network is not JSON, so it counts as no answer.
export async function attempt(method, path, body = {}) {
  const { status, parts } = await download(`/api/v1/${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  if (status === 204) return {};
  if (status >= 500) return FAULT;
  const decoder = new TextDecoder();
  const reply = JSON.parse(parts.map((part) => decoder.decode(part, { stream: true })).join(""));
  if (status < 300) return reply;
  const code = reply.code ?? { 400: "invalid", 404: "gone" }[status];
  return code ? new Refusal({ ...reply, code }) : FAULT;
}
