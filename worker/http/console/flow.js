// A job's steps as they are defined, each with how far this execution has got in it.
import { h } from './dom.js';
import { badge, duration, isPartition, isRunning, number, progress, quiet, tone } from './widgets.js';

/** @import { Execution, Planned, Step } from './api.js' */

/** How each running step stood when it was first seen. @type {Map<number, {at: number, progress: number, read: number}>} */
const firstSeen = new Map();

/** @param {Step} step */
function pace(step) {
  const { progress: done, read, step_execution_id: id } = step;
  if (done === undefined) return '';
  const percent = `${Math.floor(done * 100)}%`;
  if (!isRunning(step)) {
    firstSeen.delete(id);
    return percent;
  }
  const first = firstSeen.get(id) ?? { at: Date.now(), progress: done, read };
  const ms = Date.now() - first.at;
  firstSeen.set(id, first);
  if (done <= first.progress) return percent;
  const rate = number(Math.round(((read - first.read) * 1000) / ms));
  return `${percent} · ${rate} records/s · ${duration((ms * (1 - done)) / (done - first.progress))} left`;
}

/** @param {Planned} planned @param {Step[]} steps @returns {HTMLElement} */
function box(planned, steps) {
  const step = steps.findLast(({ name }) => name === planned.name);
  const lines = [
    planned.read ? `${planned.read} → ${planned.write}` : planned.task ?? (planned.parallel && 'in parallel'),
    ...Object.entries(planned.on ?? {}).map(([code, target]) => `on ${code} → ${target}`),
    step && pace(step),
  ];
  return h('div', { class: `step ${step ? tone(step) : 'idle'} ${step || planned.parallel ? '' : 'unreached'}` },
    h('div', { class: 'row' }, h('strong', {}, planned.name), step && h('span', { class: 'rest' }, badge(step))),
    lines.filter(Boolean).map((line) => quiet(line)),
    progress(step),
    planned.parallel?.map((branch) => sequence(branch, steps)));
}

/** @param {Planned[]} flow @param {Step[]} steps */
const sequence = (flow, steps) =>
  h('ol', { class: 'flow' }, flow.map((planned) => h('li', { class: planned.on && 'routed' }, box(planned, steps))));

/** @param {Execution} execution */
export function flowCard(execution) {
  const steps = execution.steps.filter((step) => !isPartition(step));
  const notes = steps.flatMap((step) => (step.notes ?? []).map((note) => h('p', {}, quiet(`${step.name}: ${note}`))));
  return h('section', { class: 'card' }, h('h2', {}, 'Flow'),
    sequence(execution.flow ?? steps.map(({ name }) => ({ name })), steps), notes);
}
