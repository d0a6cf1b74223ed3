// The small parts that pages are made of.
import { h } from './dom.js';

/** @import { Child } from './dom.js' */
/** @import { Execution, Outcome, Run, Step } from './api.js' */

const NUMBER = new Intl.NumberFormat();
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });

/** @param {number} value */
export const number = (value) => NUMBER.format(value);

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.max(0, ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (seconds < 10) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  if (minutes < 1) return `${Math.floor(seconds)} s`;
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${Math.floor(minutes / (24 * 60))} days`;
}

/** In the browser's zone. @param {string} iso */
export const moment = (iso) => h('time', { datetime: iso, title: iso }, MOMENT.format(new Date(iso)));

/** @param {Run} run */
export const endOf = (run) => (run.ended ? Date.parse(run.ended) : Date.now());

/** @param {Run} run */
export const elapsed = (run) => (run.started ? duration(endOf(run) - Date.parse(run.started)) : '–');

/** @param {Outcome} run */
export const isRunning = (run) => ['STARTING', 'STARTED', 'STOPPING'].includes(run.status);

/** @param {Step} step */
export const isPartition = (step) => step.name.includes(':');

/** The class that gives an outcome its colour. @param {Outcome} run */
export function tone(run) {
  if (isRunning(run)) return 'busy';
  if (run.status === 'COMPLETED' && run.exit_code !== 'NOOP') return 'good';
  return { FAILED: 'bad', STOPPED: 'warn' }[run.status] ?? 'idle';
}

/** @param {Outcome} run */
export const badge = (run) =>
  h('span', { class: `badge ${tone(run)}` }, (run.status === 'COMPLETED' && run.exit_code) || run.status);

/** @param {Step | undefined} step */
export const progress = (step) =>
  step?.progress !== undefined &&
  h('progress', { class: tone(step), value: step.progress, 'aria-label': `Progress of ${step.name}` });

/** @param {number} id @param {Child} text */
export const executionLink = (id, text = `#${id}`) => h('a', { href: `#/executions/${id}` }, text);

/** @param {string} job @param {Child} text */
export const jobLink = (job, text = job) => h('a', { href: `#/executions?${new URLSearchParams({ job })}` }, text);

/** @param {Child[]} children */
export const quiet = (...children) => h('span', { class: 'quiet' }, ...children.flat());

/** @param {string} path */
export const baseName = (path) => path.replace(/^(\w+:\/)?\/.*\/(?=.)/, '');

/** @param {Execution} execution @param {(value: string) => string} shorten */
export function parameters(execution, shorten = String) {
  const entries = Object.entries(execution.parameters);
  return h('div', { class: 'parameters', title: entries.map((entry) => entry.join('=')).join('\n') },
    entries.map(([name, value]) => h('code', {}, quiet(`${name}=`), shorten(value))));
}

/** @param {Record<string, string>} values by their labels */
export const figures = (values) =>
  h('dl', { class: 'figures' },
    Object.entries(values).map(([label, value]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))));

/**
 * @param {string} headings separated by "|"; one that starts with ">" is over numbers
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const columns = headings.split('|').map((text) => ({ text: text.replace('>', ''), class: text[0] === '>' && 'number' }));
  return h('div', { class: 'scroll' }, h('table', {},
    h('thead', {}, h('tr', {}, columns.map((column) => h('th', { scope: 'col', class: column.class }, column.text)))),
    h('tbody', {}, rows.map((row) => h('tr', {}, row.map((cell, i) => h('td', { class: columns[i].class }, cell)))))));
}

/** The address of this page with another query; empty values are dropped. @param {Record<string, unknown>} changes */
export function here(changes) {
  const [path, search] = location.hash.split('?');
  const query = new URLSearchParams(search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, String(value));
    else query.delete(name);
  }
  return `${path || '#/executions'}${query.size ? '?' : ''}${query}`;
}
