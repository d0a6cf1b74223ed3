// The worker's API, and the shapes of its answers.

/**
 * @typedef {{status: string, exit_code: string | null, exit_message?: string}} Outcome
 * @typedef {Outcome & {read: number, written: number, filtered: number, skipped: number, staged: number,
 *   inserted: number, updated: number, unchanged: number, deleted: number, started: string | null, ended: string | null}} Run
 * @typedef {Run & {name: string, step_execution_id: number, progress?: number, worker: string | null,
 *   takeovers: number, notes?: string[]}} Step
 * @typedef {{name: string, read?: string, write?: string, task?: string, parallel?: Planned[][],
 *   on?: Record<string, string>}} Planned
 * @typedef {Run & {execution_id: number, instance_id: number, job: string, created: string, steps: Step[],
 *   parameters: Record<string, string>, flow?: Planned[], latest_execution_id?: number,
 *   waiting?: {step: string | null, reason: string, since: string}[]}} Execution
 * @typedef {{type: string, required: boolean, default?: unknown}} Parameter
 * @typedef {{type: string, next_run?: string, [setting: string]: unknown}} Trigger
 * @typedef {{name: string, description: string | null, parameters: Record<string, Parameter> | null,
 *   triggers: Trigger[], running: number, waiting: number,
 *   last: Outcome & {execution_id: number, ended: string} | null}} Job
 * @typedef {{source: string, line: number, column: string | null, reason: string, raw: string | null}} Reject
 * @typedef {{job: string, execution_id: number, step: string | null}} Work
 * @typedef {{name: string, slots: number, foreground: boolean, started: string, work: Work[]}} Worker
 */

const TOKEN = 'tranche.token';

export class Refusal extends Error {
  /** @param {number} status @param {string} reason */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/** Keeps it until the tab is closed. @param {string} token */
export function setToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

/** @param {string} path @param {RequestInit} options */
async function send(path, options = {}) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = { 'Content-Type': 'application/json', ...(token && { Authorization: `Bearer ${token}` }) };
  const reply = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Refusal(0, 'The worker does not answer.');
  });
  if (reply.ok) return reply;
  const refusal = await reply.json().catch(() => ({ reason: `HTTP status ${reply.status}` }));
  throw new Refusal(reply.status, refusal.reason);
}

/** @param {string} path */
export async function get(path) {
  return (await send(path)).json();
}

/** @param {string} path @param {object} body @returns {Promise<Execution>} */
export async function post(path, body = {}) {
  return (await send(path, { method: 'POST', body: JSON.stringify(body) })).json();
}

/** A plain link could not carry the token. @param {string} path @param {string} name */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await send(path)).blob());
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
