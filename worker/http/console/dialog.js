// Asking before acting.
import { h } from './dom.js';
import { quiet } from './widgets.js';

/** @import { Child } from './dom.js' */

/** @param {string} label @param {string} hint @param {HTMLElement} control */
export const field = (label, hint, control) => h('label', {}, h('span', {}, label, ' ', quiet(hint)), control);

/** @param {string} name @param {string} label */
export const checkbox = (name, label) => h('label', { class: 'row' }, h('input', { type: 'checkbox', name }), label);

/**
 * Shows a form. If the action fails, the form stays open with the reason; otherwise the page of the execution that
 * it gives is shown.
 * @param {string} title @param {string} verb @param {Child} content
 * @param {(form: FormData) => Promise<{execution_id: number}>} act
 */
export function ask(title, verb, content, act) {
  const problem = h('p', { class: 'notice bad', role: 'alert' });
  const confirm = h('button', { class: 'primary' }, verb);
  const cancel = h('button', { type: 'button', class: 'rest', onclick: () => dialog.close() }, 'Cancel');
  const form = h('form', { onsubmit }, h('h2', {}, title), content, problem, h('div', { class: 'row' }, cancel, confirm));
  const dialog = h('dialog', { 'aria-label': title }, form);

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const { execution_id } = await act(new FormData(form));
      dialog.close();
      location.hash = `#/executions/${execution_id}`;
      dispatchEvent(new Event('refresh'));
    } catch (error) {
      problem.textContent = /** @type {Error} */ (error).message;
      confirm.disabled = false;
      confirm.focus();
    }
  }

  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
