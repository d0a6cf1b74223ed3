// The records that an execution's instance has set aside.
import { download, get } from './api.js';
import { h } from './dom.js';
import { baseName, here, number, quiet, table } from './widgets.js';

/** @import { Execution, Reject } from './api.js' */

const PAGE = 20;

/** The last page, since it changes only with the count. @type {{key: string, rejects: Reject[], more: boolean}} */
let cached = { key: '', rejects: [], more: false };

/** @param {Reject} reject */
const row = (reject) => [
  h('span', { title: reject.source }, `${baseName(reject.source)}:${reject.line}`),
  reject.column ?? quiet('–'),
  reject.reason,
  h('pre', {}, reject.raw),
];

/** @param {Execution} execution @param {URLSearchParams} query */
export async function rejectsCard({ execution_id: id, skipped }, query) {
  const offset = Number(query.get('rejects'));
  const path = `executions/${id}/rejects?offset=${offset}&limit=${PAGE}`;
  const key = `${path} ${skipped}`;
  if (skipped === 0) return false;
  if (cached.key !== key) cached = { key, ...(await get(path)) };

  const { rejects, more } = cached;
  const onclick = () => download(`executions/${id}/rejects.csv`, `rejects-${id}.csv`).catch((error) => alert(error.message));
  return rejects.length > 0 && h('section', { class: 'card rejects', 'aria-label': 'Rejects' },
    h('div', { class: 'row' },
      h('h2', {}, 'Rejects ', quiet(`${number(offset + 1)}–${number(offset + rejects.length)} of ${number(skipped)}`)),
      h('button', { class: 'rest', onclick }, 'Download CSV')),
    table('Place|Column|Reason|Record', rejects.map(row)),
    (offset > 0 || more) && h('div', { class: 'row' },
      h('span', {}, offset > 0 && h('a', { href: here({ rejects: Math.max(0, offset - PAGE) }) }, '← Previous')),
      more && h('a', { class: 'rest', href: here({ rejects: offset + PAGE }) }, 'Next →')));
}
