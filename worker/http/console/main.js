// Shows the page that the address names, and keeps it fresh.
import { Refusal, setToken } from './api.js';
import { field } from './dialog.js';
import { h, patch } from './dom.js';
import { executionPage } from './execution.js';
import { executionsPage } from './executions.js';
import { jobsPage } from './jobs.js';
import { workersPage } from './workers.js';

/** @typedef {{title: string, content: import('./dom.js').Child, refreshMs?: number}} Page */

const REFRESH_MS = 2000;
const main = /** @type {HTMLElement} */ (document.querySelector('main'));
const trouble = /** @type {HTMLElement} */ (document.querySelector('#trouble'));

let shownPath = '';
let latestRound = 0;
let timer = 0;
let tokenOffered = false;

/** @param {string} path @param {URLSearchParams} query @returns {Promise<Page>} */
function load(path, query) {
  const id = path.match(/^#\/executions\/(\d+)$/)?.[1];
  if (id) return executionPage(id, query);
  if (path === '#/jobs') return jobsPage();
  return path === '#/workers' ? workersPage() : executionsPage(query);
}

/** @returns {Page} */
function tokenPage() {
  const input = h('input', { type: 'password', required: true, pattern: '\\s*[!-~]+\\s*', autocomplete: 'current-password' });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    setToken(/** @type {HTMLInputElement} */ (main.querySelector('input')).value.trim());
    tokenOffered = true;
    refresh();
  };
  const content = h('form', { class: 'card sign-in', onsubmit },
    h('h1', {}, 'Sign in'),
    field('Token', 'the worker’s TRANCHE_HTTP_TOKEN', input),
    h('p', { class: 'notice bad', role: 'alert' }, tokenOffered && 'That is not this worker’s token.'),
    h('button', { class: 'primary' }, 'Sign in'));
  return { title: 'Sign in', content, refreshMs: 0 };
}

/** @param {string} path @param {Page} page */
function show(path, page) {
  const arrived = path !== shownPath;
  if (arrived) main.replaceChildren();
  patch(main, h('main', {}, page.content));
  document.title = `${page.title} · Tranche`;
  if (arrived && shownPath) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  shownPath = path;
  for (const link of document.querySelectorAll('nav a')) {
    link.ariaCurrent = path.startsWith(link.getAttribute('href') ?? '') ? 'page' : null;
  }
}

async function refresh() {
  const round = ++latestRound;
  const [path, search] = (location.hash || '#/executions').split('?');
  clearTimeout(timer);
  const result = await load(path, new URLSearchParams(search)).catch((/** @type {Error} */ error) => error);
  if (round !== latestRound) return;

  const page = result instanceof Refusal && result.status === 401 ? tokenPage() : result;
  const failed = page instanceof Error;
  trouble.textContent = failed ? page.message : '';
  // While the worker is away, what was last known stays in sight.
  if (!failed || path !== shownPath) show(path, failed ? { title: 'Error', content: [] } : page);
  const waitMs = failed ? REFRESH_MS : (page.refreshMs ?? REFRESH_MS);
  if (waitMs && !document.hidden) timer = setTimeout(refresh, waitMs);
}

addEventListener('hashchange', refresh);
addEventListener('refresh', refresh);
document.addEventListener('visibilitychange', refresh);
refresh();
