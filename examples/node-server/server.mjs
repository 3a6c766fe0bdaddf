// The smallest conforming server: transcripts, for any number of stores. Node.js 20, no packages.
//
//     SESSIONTCK_TOKEN=secret node server.mjs PORT DATA
import { createHash, timingSafeEqual } from "node:crypto";
import fs from "node:fs";
import { createServer, STATUS_CODES } from "node:http";
import { join } from "node:path";

const [port, data] = process.argv.slice(2);
const token = process.env.SESSIONTCK_TOKEN;
if (!port || !data || !token) throw new Error("usage: SESSIONTCK_TOKEN=... node server.mjs PORT DATA");

const MAX_BODY_BYTES = 64 * 2 ** 20;
const CAPABILITIES = {
  contracts: ["transcript"],
  guarantees: ["shared", "durable", "crash_safe", "threads", "processes", "atomic_batch"],
};

// Storage: a journal with one line for each change, replayed at the start. Its calls are
// synchronous, so no two changes interleave, and a change is on disk before it is acknowledged.
const sessions = new Map();
fs.mkdirSync(data, { recursive: true, mode: 0o700 });
const journal = fs.openSync(join(data, "journal.jsonl"), "a+", 0o600);
const stored = fs.readFileSync(journal);
let length = 0;
for (let end; (end = stored.indexOf("\n", length)) >= 0; length = end + 1) {
  apply(JSON.parse(stored.toString("utf8", length, end)));
}

// Each message is kept as its JSON text, so what could be stored can always be sent back.
function apply({ key, messages }) {
  if (!messages) return sessions.delete(key);
  if (!sessions.has(key)) sessions.set(key, []);
  for (const message of messages) sessions.get(key).push(message);
}

function commit(change) {
  const line = Buffer.from(`${JSON.stringify(change)}\n`);
  fs.ftruncateSync(journal, length); // Drops what a kill or a full disk left half written.
  fs.appendFileSync(journal, line);
  fs.fdatasyncSync(journal);
  length += line.length;
  apply(change);
}

function refuse(status, detail) {
  throw Object.assign(new Error(detail), { status });
}

// JavaScript rounds an integer past 2^53, and makes 1e999 null. Refusing is allowed; altering is not.
function requireExactNumbers(text) {
  for (const [word] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|\d[\d.eE+-]*/g)) {
    const isRounded = /^\d+$/.test(word) && String(Number(word)) !== word;
    if (isRounded || Number(word) === Infinity) throw new Error("a number would be rounded");
  }
}

async function readMessages(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  if (size > MAX_BODY_BYTES) refuse(413, "the body is too large");
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
    const messages = JSON.parse(text);
    const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
    if (!Array.isArray(messages) || !messages.every(isObject)) throw new Error("not a list of objects");
    requireExactNumbers(text);
    return messages.map((message) => JSON.stringify(message));
  } catch (error) {
    refuse(400, error.message);
  }
}

const digest = (text) => createHash("sha256").update(text).digest();

// Gives the JSON text of a 200, or nothing for a 204.
async function answer(request) {
  const given = request.headers.authorization ?? "";
  if (!timingSafeEqual(digest(given), digest(`Bearer ${token}`))) refuse(401, "a token is needed");
  const [path, query] = request.url.split("?");
  if (request.method === "GET" && /^\/stores\/[^/]+\/capabilities$/.test(path)) {
    return JSON.stringify(CAPABILITIES);
  }
  // Split first and decode afterwards: an id may hold an encoded slash.
  const names = path.match(/^\/stores\/([^/]+)\/transcripts\/([^/]+)$/) ?? refuse(404, "no such path");
  const key = JSON.stringify(names.slice(1).map(decodeURIComponent));
  if (request.method === "POST") return commit({ key, messages: await readMessages(request) });
  if (request.method === "DELETE") return commit({ key });
  if (request.method !== "GET") refuse(405, "use POST, GET or DELETE");
  const messages = sessions.get(key) ?? [];
  const last = new URLSearchParams(query).get("last") ?? String(messages.length);
  if (!/^\d+$/.test(last)) refuse(400, "last must be an integer of 0 or more");
  return `[${messages.slice(Math.max(messages.length - Number(last), 0)).join(",")}]`;
}

createServer(async (request, response) => {
  try {
    const body = await answer(request);
    response.writeHead(body ? 200 : 204, body ? { "Content-Type": "application/json" } : {}).end(body);
  } catch (error) {
    const status = error.status ?? (error instanceof URIError ? 400 : 500);
    if (status === 401) response.setHeader("WWW-Authenticate", "Bearer");
    response.writeHead(status, { "Content-Type": "application/problem+json" });
    response.end(JSON.stringify({ title: STATUS_CODES[status], status, detail: error.message }));
  }
}).listen(Number(port), "127.0.0.1");
