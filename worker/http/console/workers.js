// The living workers, and what is in their slots.
import { get } from './api.js';
import { h } from './dom.js';
import { count, duration, executionLink, figures, number, quiet } from './widgets.js';

/** @import { Worker } from './api.js' */

/** @param {Worker} worker */
function card(worker) {
  const free = worker.slots - worker.work.length;
  return h('section', { class: 'card' },
    h('div', { class: 'row' }, h('h2', {}, worker.name),
      worker.foreground && h('span', { class: 'badge idle' }, 'tranche run'),
      h('span', { class: 'quiet rest' }, `up for ${duration(Date.now() - Date.parse(worker.started))}`)),
    h('ul', { class: 'slots' },
      worker.work.map((work) => h('li', { class: 'busy' },
        executionLink(work.execution_id, `${work.job} #${work.execution_id}`), ' ', work.step ?? 'identifying its files')),
      free > 0 && h('li', { class: 'idle' }, quiet(count(free, 'free slot')))));
}

export async function workersPage() {
  const /** @type {{workers: Worker[], load: Record<string, number>}} */ { workers, load } = await get('workers');
  const content = [
    h('h1', {}, 'Workers'),
    h('section', { class: 'card' }, figures({
      Workers: number(load.workers),
      'Busy slots': `${number(load.slots_busy)} of ${number(load.slots)}`,
      'Waiting for a slot': number(load.queue_depth),
      'Longest wait': load.queue_depth ? duration(load.queue_age_seconds * 1000) : '–',
      'Unsent messages': number(load.outbox_depth),
    })),
    h('div', { class: 'workers' }, workers.map(card)),
  ];
  return { title: 'Workers', content };
}
