// When each step and partition ran, on the worker that had it last.
import { h } from './dom.js';
import { count, duration, elapsed, endOf, isPartition, quiet, tone } from './widgets.js';

/** @import { Execution, Step } from './api.js' */

const TICKS = [0, 0.25, 0.5, 0.75, 1];

/** @param {Step} step */
const startOf = (step) => Date.parse(step.started ?? '');

/** Deals steps into as few tracks as keeps them from overlapping. @param {Step[]} steps in the order of their starts */
function intoTracks(steps) {
  const /** @type {Step[][]} */ tracks = [];
  for (const step of steps) {
    const free = tracks.find((track) => endOf(track[track.length - 1]) <= startOf(step));
    if (free) free.push(step);
    else tracks.push([step]);
  }
  return tracks;
}

/** @param {Step} step @param {number} origin @param {number} span */
function bar(step, origin, span) {
  const percent = (/** @type {number} */ ms) => `${(Math.max(0, ms) / span) * 100}%`;
  const label = `${step.name}${step.takeovers ? ` · ${count(step.takeovers, 'takeover')}` : ''}`;
  return h('div', {
    class: `bar ${tone(step)} ${step.takeovers ? 'taken' : ''}`,
    style: `left: ${percent(startOf(step) - origin)}; width: calc(${percent(endOf(step) - startOf(step))} - 2px)`,
    title: `${label} · ${step.status} · ${elapsed(step)}`,
  }, label);
}

/** @param {Execution} execution */
export function timelineCard(execution) {
  const managers = new Set(execution.steps.filter(isPartition).map((step) => step.name.split(':')[0]));
  const steps = execution.steps.filter((step) => step.started && !managers.has(step.name));
  if (steps.length === 0) return false;

  steps.sort((a, b) => startOf(a) - startOf(b));
  const origin = startOf(steps[0]);
  const span = steps.reduce((longest, step) => Math.max(longest, endOf(step) - origin), 1);
  const takeovers = execution.steps.reduce((sum, step) => sum + step.takeovers, 0);
  const lanes = [...new Set(steps.map((step) => step.worker))].sort().map((worker) =>
    h('div', { class: 'lane' }, h('span', {}, worker ?? '–'),
      h('div', {}, intoTracks(steps.filter((step) => step.worker === worker)).map((track) =>
        h('div', { class: 'track' }, track.map((step) => bar(step, origin, span)))))));
  const axis = h('div', { class: 'axis' }, TICKS.map((tick) => h('span', {}, tick ? duration(span * tick) : '0')));
  return h('section', { class: 'card' },
    h('h2', {}, 'Timeline ', takeovers > 0 && quiet(`${count(takeovers, 'takeover')} from workers that died`)),
    h('div', {}, lanes, h('div', { class: 'lane' }, h('span', {}), axis)));
}
