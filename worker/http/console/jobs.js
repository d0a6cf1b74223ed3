// The jobs, and launching one.
import { get, post } from './api.js';
import { ask, checkbox, field } from './dialog.js';
import { h } from './dom.js';
import { badge, duration, executionLink, jobLink, moment, quiet, table } from './widgets.js';

/** @import { Job, Parameter, Trigger } from './api.js' */

/** @type {Record<string, string>} */
const HINTS = {
  file: 'a path in the workers’ data folder', date: 'YYYY-MM-DD', time: 'HH:MM:SS', datetime: 'YYYY-MM-DDTHH:MM:SS',
  bool: 'true or false', long: 'a whole number', double: 'a number', string: 'text',
};

/** @param {[string, Parameter]} entry */
function parameterField([name, parameter]) {
  const required = parameter.required && parameter.default === undefined && name !== 'run.id';
  return field(name, `${HINTS[parameter.type]}${required ? '' : ', optional'}`,
    h('input', { name: `:${name}`, required, placeholder: String(parameter.default ?? ''), autocomplete: 'off' }));
}

/** @param {Job} job @param {FormData} form */
function givenParameters(job, form) {
  if (job.parameters) {
    const values = Object.keys(job.parameters).map((name) => [name, form.get(`:${name}`)]);
    return Object.fromEntries(values.filter(([, value]) => value));
  }
  const lines = String(form.get('lines')).split('\n').filter((line) => line.trim());
  return Object.fromEntries(lines.map((line) => {
    const equals = line.indexOf('=');
    if (equals < 1) throw new Error(`"${line}" is not of the form name=value`);
    return [line.slice(0, equals).trim(), line.slice(equals + 1).trim()];
  }));
}

/** @param {Job} job */
function askToLaunch(job) {
  const fields = job.parameters
    ? Object.entries(job.parameters).map(parameterField)
    : [field('Parameters', 'name=value, one a line', h('textarea', { name: 'lines', rows: 3 }))];
  const options = [checkbox('next', 'With the next run.id'), checkbox('again', 'Even if it was done before')];
  ask(`Launch ${job.name}`, 'Launch', [fields, options], (form) =>
    post(`jobs/${encodeURIComponent(job.name)}/executions`,
      { parameters: givenParameters(job, form), next: form.has('next'), again: form.has('again') }));
}

/** @param {Trigger} trigger */
function describeTrigger(trigger) {
  const subject = trigger.schedule ?? trigger.topic ?? [trigger.path, trigger.pattern].filter(Boolean).join('/');
  return h('li', {}, quiet(trigger.type), ' ', h('code', {}, String(subject)), ' ', quiet(String(trigger.timezone ?? '')));
}

/** @param {Job} job */
function nextRun(job) {
  const [next] = job.triggers.flatMap((trigger) => trigger.next_run ?? []).sort();
  return next ? [moment(next), h('p', {}, quiet(`in ${duration(Date.parse(next) - Date.now())}`))] : quiet('–');
}

/** @param {Job} job */
function row(job) {
  const active = [job.running && `${job.running} running`, job.waiting && `${job.waiting} waiting`].filter(Boolean);
  return [
    [h('strong', {}, jobLink(job.name)), h('p', {}, quiet(job.description))],
    job.triggers.length ? h('ul', {}, job.triggers.map(describeTrigger)) : quiet('on request'),
    nextRun(job),
    job.last ? [executionLink(job.last.execution_id, badge(job.last)), h('p', {}, quiet(moment(job.last.ended)))] : quiet('–'),
    active.length ? h('span', { class: 'badge busy' }, active.join(', ')) : quiet('–'),
    h('button', { 'aria-label': `Launch ${job.name}`, onclick: () => askToLaunch(job) }, 'Launch…'),
  ];
}

export async function jobsPage() {
  const /** @type {{jobs: Job[]}} */ { jobs } = await get('jobs');
  const list = jobs.length
    ? table('Job|Triggers|Next run|Last run|Now|>', jobs.map(row))
    : quiet('The worker’s folder of job files holds none. `tranche init FILE` writes one.');
  return { title: 'Jobs', content: [h('h1', {}, 'Jobs'), h('section', { class: 'card' }, list)] };
}
