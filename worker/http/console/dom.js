// Building and updating elements. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Node | string | number | boolean | null | undefined} Piece */
/** @typedef {Piece | Piece[] | Piece[][]} Child */

const HANDLERS = ['onclick', 'onchange', 'onsubmit'];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} attributes those that are false, null or undefined are left out
 * @param {Child[]} children
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) Reflect.set(element, name, value);
    else if (value !== false && value != null) setAttribute(element, name, value);
  }
  for (const child of children.flat(2)) {
    if (typeof child !== 'boolean' && child != null) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/**
 * The content security policy allows styles only through the object model.
 * @param {HTMLElement} element @param {string} name @param {string} value
 */
function setAttribute(element, name, value) {
  if (name === 'style') element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** @param {HTMLElement} shown @param {HTMLElement} wanted */
function patchElement(shown, wanted) {
  const choice = wanted instanceof HTMLSelectElement ? wanted.value : null;
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) setAttribute(shown, name, value);
  }
  for (const name of HANDLERS) Reflect.set(shown, name, Reflect.get(wanted, name));
  patch(shown, wanted);
  if (shown instanceof HTMLSelectElement && choice !== null && shown.value !== choice) shown.value = choice;
}

/**
 * Gives `shown` the content of `wanted` by changing only what differs, so that focus and selection stay.
 * @param {HTMLElement} shown @param {HTMLElement} wanted
 */
export function patch(shown, wanted) {
  const olds = [...shown.childNodes];
  const news = [...wanted.childNodes];
  for (const [index, node] of news.entries()) {
    const old = olds[index];
    if (!old) shown.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old instanceof HTMLElement && node instanceof HTMLElement) patchElement(old, node);
    else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  }
  for (const old of olds.slice(news.length)) old.remove();
}
