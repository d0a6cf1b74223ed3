// The executions, filtered and paged.
import { get } from './api.js';
import { h } from './dom.js';
import {
  badge, baseName, elapsed, executionLink, here, isRunning, moment, number, parameters, progress, quiet, table,
} from './widgets.js';

/** @import { Execution, Job } from './api.js' */

const STATUSES = ['RUNNING', 'COMPLETED', 'FAILED', 'STOPPED', 'ABANDONED'];

/** @param {string} label @param {string[]} choices @param {URLSearchParams} query */
function filter(label, choices, query) {
  const name = label.toLowerCase();
  const chosen = query.get(name) ?? '';
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => {
    location.hash = here({ [name]: event.target.value, before: '' });
  };
  return h('label', { class: 'row' }, quiet(label), h('select', { onchange },
    [...new Set(['', ...choices, chosen])].map((value) => h('option', { value, selected: value === chosen }, value || 'All'))));
}

/** @param {Execution} execution */
const row = (execution) => [
  executionLink(execution.execution_id),
  executionLink(execution.execution_id, execution.job),
  [badge(execution), progress(execution.steps.find(isRunning))],
  parameters(execution, baseName),
  execution.staged && !execution.written ? quiet(`${number(execution.staged)} staged`) : number(execution.written),
  execution.skipped ? number(execution.skipped) : quiet(0),
  moment(execution.created),
  elapsed(execution),
];

/** @param {URLSearchParams} query */
export async function executionsPage(query) {
  /** @type {[{executions: Execution[], before: number | null}, {jobs: Job[]}]} */
  const [{ executions, before }, { jobs }] = await Promise.all([get(`executions?${query}`), get('jobs')]);
  const names = [...jobs.map((job) => job.name), ...executions.map((execution) => execution.job)].sort();
  const content = [
    h('div', { class: 'row' }, h('h1', {}, 'Executions'),
      h('div', { class: 'row rest' }, filter('Job', names, query), filter('Status', STATUSES, query))),
    h('section', { class: 'card' }, executions.length
      ? table('ID|Job|Status|Parameters|>Written|>Rejected|>Launched|>Time', executions.map(row))
      : quiet(query.size ? 'No execution matches.' : ['Nothing has run yet. ', h('a', { href: '#/jobs' }, 'Launch a job'), '.'])),
    h('div', { class: 'row' },
      h('span', {}, query.has('before') && h('a', { href: here({ before: '' }) }, '← Newest')),
      before && h('a', { class: 'rest', href: here({ before }) }, 'Older →')),
  ];
  return { title: 'Executions', content };
}
