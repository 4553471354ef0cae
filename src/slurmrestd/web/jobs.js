// The list of jobs. Only the rows in sight exist as elements, so its length does not matter.
import {loadJobs} from './api.js';
import {badge, empty, html, redraw} from './dom.js';
import {count, duration, groupBy, now, sum} from './format.js';

/**
 * @typedef {import('./api.js').Job} Job
 * @typedef {{job: Job, tasks?: Job[], inArray?: boolean}} Line
 */

const LINE_HEIGHT = 36;
const SPARE_LINES = 10;
const UNFINISHED = /PENDING|RUNNING|SUSPENDED|COMPLETING|CONFIGURING/;

/** @param {Job} job */
const elapsed = (job) => job.state === 'PENDING' || !job.start ? 0 : (UNFINISHED.test(job.state) ? now() : job.end) - job.start;

/** @type {[string, (job: Job) => string | number][]} */
const COLUMNS = [
    ['Job', (job) => job.array || job.id], ['Name', (job) => job.name], ['User', (job) => job.user],
    ['Partition', (job) => job.partition], ['State', (job) => job.state], ['CPUs', (job) => job.cpus],
    ['GPUs', (job) => job.gpus], ['Time', elapsed], ['Nodes or reason', (job) => job.reason || job.nodes],
];

// Kept while a job is looked at, so that the list is as it was left.
const choice = {text: '', state: 'active', mine: false, column: 0, descending: true, opened: new Set()};

/** @param {Job[]} jobs @param {string} user */
function choose(jobs, user) {
    const words = choice.text.toLowerCase().split(' ').filter(Boolean);
    /** @param {Job} job */
    const matches = (job) => {
        const text = `${job.label} ${job.name} ${job.user} ${job.account} ${job.partition} ${job.nodes} ${job.reason}`.toLowerCase();
        return words.every((word) => text.includes(word));
    };
    /** @param {Job} job */
    const inState = (job) => ['all', job.state, UNFINISHED.test(job.state) ? 'active' : 'ended'].includes(choice.state);
    const keyOf = COLUMNS[choice.column][1], sign = choice.descending ? -1 : 1;
    return jobs.filter((job) => inState(job) && (!choice.mine || job.user === user) && (!words.length || matches(job)))
        .map((job) => ({job, key: keyOf(job)}))
        .sort((left, right) => sign * (Number(left.key > right.key) - Number(left.key < right.key)))
        .map(({job}) => job);
}

/** @param {Job[]} jobs @returns {Line[]} */
const fold = (jobs) => [...groupBy(jobs, (job) => String(job.array || job.id)).values()].flatMap((tasks) => tasks.length === 1
    ? [{job: tasks[0]}]
    : [{job: tasks.find((task) => task.state === 'RUNNING') ?? tasks[0], tasks},
        ...choice.opened.has(tasks[0].array) ? tasks.map((job) => ({job, inArray: true})) : []]);

/** @param {Job[]} tasks */
const describeTasks = (tasks) => [...groupBy(tasks, (task) => task.state)]
    .map(([state, some]) => `${count(sum(some, (task) => task.count))} ${state.toLowerCase()}`).join(', ');

/** @param {Line} line @param {() => void} onToggle */
function drawLine({job, tasks, inArray}, onToggle) {
    const open = choice.opened.has(job.array);
    const onclick = () => {
        choice.opened[open ? 'delete' : 'add'](job.array);
        onToggle();
    };
    const first = tasks
        ? html('button', {onclick, 'aria-expanded': open, 'aria-label': `Tasks of array ${job.array}`}, `${open ? '▾' : '▸'} ${job.array}`)
        : html('a', {href: `#/jobs/${job.id}`, style: {paddingLeft: inArray ? '16px' : ''}}, job.label);
    const last = tasks ? describeTasks(tasks) : job.state === 'PENDING' ? job.reason : job.nodes;
    return html('div', {class: 'line', role: 'row'}, ...[first, job.name, job.user, job.partition, badge(job.state), job.cpus,
        job.gpus || '', elapsed(job) ? duration(elapsed(job)) : '', last].map((cell) => html('span', {role: 'cell'}, cell)));
}

/** @param {() => void} onChange */
function drawControls(onChange) {
    const search = html('input', {type: 'search', class: 'grow', placeholder: 'Search by id, name, user, account or node', 'aria-label': 'Search'});
    const state = html('select', {'aria-label': 'State'}, ...[['active', 'Not yet ended'], ['RUNNING', 'Running'], ['PENDING', 'Waiting'],
        ['ended', 'Recently ended'], ['all', 'All']].map(([value, label]) => html('option', {value}, label)));
    const mine = html('input', {type: 'checkbox'});
    [search.value, state.value, mine.checked] = [choice.text, choice.state, choice.mine];
    const oninput = () => {
        Object.assign(choice, {text: search.value, state: state.value, mine: mine.checked});
        onChange();
    };
    return html('div', {class: 'bar', oninput}, search, state, html('label', {}, mine, ' Only mine'));
}

/** @param {() => void} onChange */
const drawHeadings = (onChange) => COLUMNS.map(([title], column) => html('span', {role: 'columnheader'}, html('button', {
    'aria-label': `Sort by ${title}`,
    onclick() {
        Object.assign(choice, {column, descending: column === choice.column && !choice.descending});
        onChange();
    },
}, title, column === choice.column && (choice.descending ? ' ↓' : ' ↑'))));

/** @param {import('./api.js').Session} session @returns {import('./api.js').View} */
export function jobsView(session) {
    /** @type {Job[]} */
    let jobs = [];
    /** @type {Line[]} */
    let lines = [];
    const head = html('div', {class: 'line head', role: 'row'}), body = html('div'), total = html('span', {class: 'faint'});
    const scroller = html('div', {class: 'scroller', tabindex: 0, onscroll: drawVisible}, body);

    function drawVisible() {
        const first = Math.max(Math.min(Math.floor(scroller.scrollTop / LINE_HEIGHT), lines.length) - SPARE_LINES, 0);
        const visible = lines.slice(first, first + Math.ceil(innerHeight / LINE_HEIGHT) + 2 * SPARE_LINES);
        Object.assign(body.style, {height: `${lines.length * LINE_HEIGHT}px`, paddingTop: `${first * LINE_HEIGHT}px`});
        redraw(body, ...visible.map((line) => drawLine(line, arrange)),
            !lines.length && empty(jobs.length ? 'No job matches.' : 'There are no jobs. Submit one with sbatch, and it appears here.'));
    }

    function arrange() {
        const chosen = choose(jobs, session.user);
        lines = fold(chosen);
        total.textContent = `${count(sum(chosen, (job) => job.count))} jobs`;
        redraw(head, ...drawHeadings(arrange));
        drawVisible();
    }

    const controls = drawControls(arrange);
    controls.append(total);
    return {
        title: 'Jobs',
        element: html('div', {class: 'stack'}, controls, html('div', {class: 'card flush', role: 'table', 'aria-label': 'Jobs'}, head, scroller)),
        async refresh() {
            jobs = await loadJobs();
            arrange();
        },
    };
}
