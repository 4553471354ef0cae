// Builds elements. Text only ever goes in as text, so no job's name can become markup.
import {csv} from './format.js';

/** @typedef {Node | string | number | false | undefined} Child */

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Record<string, any>} attributes `onclick` and its like are listeners, and `style` is an object.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (name === 'style')
            Object.assign(element.style, value);
        else if (name.startsWith('on'))
            element.addEventListener(name.slice(2), value);
        else
            element.setAttribute(name, value);
    }
    for (const child of children) {
        if (child !== false && child !== undefined)
            element.append(child instanceof Node ? child : String(child));
    }
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, any>} attributes @param {Child[]} children
 */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {keyof SVGElementTagNameMap} tag @param {Record<string, any>} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
    fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/**
 * Replaces an element's children, and gives the keyboard's focus back to the control that had it.
 * @param {HTMLElement} element @param {Child[]} children
 */
export function redraw(element, ...children) {
    const identify = (/** @type {Element} */ control) => control.getAttribute('aria-label') ?? control.textContent;
    const focused = element.contains(document.activeElement) && document.activeElement && identify(document.activeElement);
    element.replaceChildren();
    fill(element, {}, children);
    for (const control of focused ? element.querySelectorAll('a, button, input') : []) {
        if (control instanceof HTMLElement && identify(control) === focused)
            return control.focus({preventScroll: true});
    }
}

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => html('section', {class: 'card'}, html('h2', {}, title), ...children);

/** @param {string} text */
export const empty = (text) => html('p', {class: 'empty'}, text);

/** @param {string[]} headings @param {Child[][]} rows */
export const table = (headings, rows) => html('table', {},
    html('thead', {}, html('tr', {}, ...headings.map((heading) => html('th', {scope: 'col'}, heading)))),
    html('tbody', {}, ...rows.map((row) => html('tr', {}, ...row.map((cell) => html('td', {}, cell))))));

/** @param {number} used @param {number} total */
export const meter = (used, total) => html('div', {class: 'meter', role: 'img', 'aria-label': `${used} of ${total}`},
    html('div', {style: {width: `${total ? 100 * used / total : 0}%`}}));

/** @type {[string, RegExp][]} */
const TONES = [
    ['bad', /FAIL|DOWN|DRAIN|TIMEOUT|MEMORY|DEADLINE|RESPONDING|INVALID/],
    ['wait', /PENDING|SUSPENDED|CONFIGURING|COMPLETING|SPECIAL/],
    ['busy', /MIXED|ALLOCATED|RUNNING/],
    ['good', /COMPLETED|IDLE/],
];

/** @param {string} state */
export const tone = (state) => TONES.find(([, pattern]) => pattern.test(state))?.[0] ?? '';

/** @param {string} state */
export const badge = (state) => html('span', {class: `state ${tone(state)}`}, state.toLowerCase().replace(/_/g, ' '));

/** @typedef {(name: string) => string} Palette gives a name the same colour for as long as the page is open */

/** @returns {Palette} */
export function newPalette() {
    /** @type {Map<string, string>} */
    const colours = new Map();
    return (name) => {
        const colour = colours.get(name) ?? `var(--c${colours.size % 8})`;
        colours.set(name, colour);
        return colour;
    };
}

/** For users. */
export const colourOf = newPalette();

/** @param {Iterable<string>} names */
export const legend = (names, palette = colourOf) => html('div', {class: 'legend'}, ...[...new Set(names)].sort().slice(0, 24).map((name) =>
    html('span', {}, html('i', {style: {background: palette(name)}}), name)));

/** What a card has room for, so that a chart's text keeps its size. */
export const chartWidth = () => Math.max(Math.min(document.body.clientWidth, 1360) - (innerWidth > 760 ? 82 : 58), 300);

/** @param {string} name @param {(string | number)[][]} rows */
export function saveCsv(name, rows) {
    const href = URL.createObjectURL(new Blob([csv(rows)], {type: 'text/csv'}));
    html('a', {href, download: name}).click();
    URL.revokeObjectURL(href);
}

/** @param {Record<string, string>} wishes @param {Child[]} children */
export const linkToJobs = (wishes, ...children) => html('a', {href: `#/jobs?${new URLSearchParams(wishes)}`}, ...children);

/**
 * Asks before doing something, and stays open with the cause if it fails.
 * @param {string} question @param {string} verb
 * @param {(text: string) => Promise<unknown>} action
 * @param {string} [field] the label of a line of text that the action needs
 */
export function confirmAction(question, verb, action, field) {
    const input = html('input', {'aria-label': field ?? '', placeholder: field ?? '', required: ''});
    const failure = html('p', {class: 'state bad', role: 'alert', hidden: ''});
    const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        action(input.value).then(() => dialog.close(), (error) => {
            failure.textContent = error.message;
            failure.hidden = false;
        });
    };
    const dialog = html('dialog', {onclose: () => dialog.remove()},
        html('form', {class: 'stack', onsubmit}, html('h1', {}, question), field !== undefined && input, failure,
            html('div', {class: 'bar'}, html('button', {type: 'button', onclick: () => dialog.close()}, 'Back'),
                html('button', {class: 'primary'}, verb))));
    document.body.append(dialog);
    dialog.showModal();
}
