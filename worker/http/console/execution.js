// One execution, and what can be done to it.
import { get, post } from './api.js';
import { ask, checkbox, field } from './dialog.js';
import { h } from './dom.js';
import { flowCard } from './flow.js';
import { rejectsCard } from './rejects.js';
import { timelineCard } from './timeline.js';
import {
  badge, elapsed, executionLink, figures, isRunning, jobLink, moment, number, parameters, progress, quiet, table, tone,
} from './widgets.js';

/** @import { Execution, Step } from './api.js' */

const MOST_STEPS = 100;
const LIVE_MS = 700;

/** @param {number} id */
const askToStop = (id) => ask(`Stop execution ${id}?`, 'Stop',
  h('p', {}, 'It stops at its next commit, and can be restarted from there.'), () => post(`executions/${id}/stop`));

/** @param {number} id */
const askToAbandon = (id) => ask(`Abandon execution ${id}?`, 'Abandon',
  h('p', {}, 'It can never be restarted. Rows that it has published stay, and what it has staged is removed.'),
  () => post(`executions/${id}/abandon`));

const answers = () => [
  checkbox('from_start', 'From the start: committed rows that are still in the table load again'),
  checkbox('resume', 'From the last commit, whatever has changed'),
  field('Records that were loaded before', '“load” or “skip”, optional', h('input', { name: 'duplicates', pattern: 'load|skip' })),
];

/** @param {number} id @param {boolean} refused */
const askToRestart = (id, refused) => ask(`Restart execution ${id}?`, 'Restart', [
  h('p', {}, 'It goes on from its last commit, with the job’s file as it is now.'),
  field('Skip limit', 'a number or “unlimited”, optional', h('input', { name: 'limit', pattern: '\\d+|unlimited' })),
  checkbox('again', 'Even if that puts old data over a newer load'),
  ...(refused ? answers() : []),
], (form) => post(`executions/${id}/restart`, {
  again: form.has('again'), from_start: form.has('from_start'), resume: form.has('resume'),
  skip_limit: form.get('limit') || undefined, duplicates: form.get('duplicates') || undefined,
}));

/** @param {Execution} execution */
function actions(execution) {
  const id = execution.execution_id;
  const latest = execution.latest_execution_id ?? id;
  if (latest !== id) return quiet('Restarted; the latest is ', executionLink(latest));
  if (isRunning(execution)) return h('button', { onclick: () => askToStop(id) }, 'Stop…');
  return ['FAILED', 'STOPPED'].includes(execution.status) && [
    h('button', { onclick: () => askToAbandon(id) }, 'Abandon…'),
    execution.flow && h('button', { class: 'primary', onclick: () => askToRestart(id, execution.exit_code === 'REFUSED') }, 'Restart…'),
  ];
}

/** What became of the rows of tables, if any were loaded. @param {Execution} execution */
const effects = ({ inserted, updated, unchanged, deleted }) => inserted + updated + unchanged + deleted > 0 && figures({
  Inserted: number(inserted), Updated: number(updated), Unchanged: number(unchanged), Deleted: number(deleted),
});

/** @param {Step} step */
const stepRow = (step) => [
  [step.name, step.exit_message !== undefined && h('p', {}, quiet(step.exit_message))],
  [badge(step), progress(step)],
  step.worker ?? quiet('–'),
  ...[step.written, step.staged, step.filtered, step.skipped, step.takeovers].map((value) => (value ? number(value) : quiet(0))),
  elapsed(step),
];

/** Of very many, those that call for a look come first. @param {Step[]} steps */
function stepsCard(steps) {
  const isDull = (/** @type {Step} */ step) => Number(['COMPLETED', 'STARTING'].includes(step.status) && !step.takeovers);
  const shown = steps.length > MOST_STEPS ? steps.toSorted((a, b) => isDull(a) - isDull(b)).slice(0, MOST_STEPS) : steps;
  return steps.length > 0 && h('section', { class: 'card' },
    h('h2', {}, 'Steps ', shown !== steps && quiet(`${MOST_STEPS} of ${number(steps.length)}`)),
    table('Step|Status|Worker|>Written|>Staged|>Filtered|>Rejected|>Takeovers|>Time', shown.map(stepRow)));
}

/** @param {string} id @param {URLSearchParams} query */
export async function executionPage(id, query) {
  const /** @type {Execution} */ execution = await get(`executions/${id}`);
  const content = [
    h('div', { class: 'row' },
      h('h1', {}, execution.job, ' ', quiet(`#${id}`)), h('span', { role: 'status' }, badge(execution)),
      h('div', { class: 'row rest' }, actions(execution))),
    h('p', { class: `notice ${tone(execution)}` }, execution.exit_message),
    ...(execution.waiting ?? []).map((wait) =>
      h('p', { class: 'notice' }, `${wait.step ?? 'The execution'} is waiting (`, moment(wait.since), `): ${wait.reason}`)),
    h('section', { class: 'card', 'aria-label': 'Totals' },
      figures({
        Read: number(execution.read), Written: number(execution.written),
        ...(execution.staged ? { Staged: number(execution.staged) } : {}),
        Filtered: number(execution.filtered), Rejected: number(execution.skipped), Time: elapsed(execution),
      }),
      effects(execution),
      h('div', { class: 'row' }, parameters(execution), h('span', { class: 'quiet rest' },
        'Launched ', moment(execution.created), ` · instance ${execution.instance_id} · `, jobLink(execution.job, 'history')))),
    flowCard(execution),
    timelineCard(execution),
    await rejectsCard(execution, query),
    stepsCard(execution.steps),
  ];
  return { title: `${execution.job} #${id}`, content, refreshMs: isRunning(execution) ? LIVE_MS : undefined };
}
