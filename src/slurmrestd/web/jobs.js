// The list of jobs. Only the rows in sight exist as elements, so its length does not matter.
import {SLUICE, request} from './api.js';
import {badge, confirmAction, empty, html, redraw, saveCsv} from './dom.js';
import {count, duration, groupBy, now, plural, reasonInWords, sum} from './format.js';
import {loadJobs} from './queue.js';

/**
 * @typedef {import('./api.js').Job} Job
 * @typedef {{job: Job, tasks?: Job[], inArray?: boolean}} Line
 */

const LINE_HEIGHT = 36;
const SPARE_LINES = 6;
const IDS_PER_REQUEST = 500;
const UNFINISHED = new Set(['PENDING', 'RUNNING', 'SUSPENDED', 'COMPLETING', 'CONFIGURING']);

/** @param {Job} job */
const elapsed = (job) => job.state === 'PENDING' || !job.start ? 0 : (UNFINISHED.has(job.state) ? now() : job.end) - job.start;

/** @type {[string, (job: Job) => string | number][]} */
const COLUMNS = [
    ['Job', (job) => job.array || job.id], ['Name', (job) => job.name], ['User', (job) => job.user],
    ['Partition', (job) => job.partition], ['State', (job) => job.state], ['CPUs', (job) => job.cpus],
    ['GPUs', (job) => job.gpus], ['Time', elapsed], ['Nodes or reason', (job) => job.reason || job.nodes],
];

/** @type {[string, (job: Job) => boolean][]} each with the jobs that it suits */
const ACTIONS = [
    ['Hold', (job) => job.state === 'PENDING' && !job.reason.startsWith('JobHeld')],
    ['Release', (job) => job.state === 'PENDING' && job.reason.startsWith('JobHeld')],
    ['Requeue', (job) => job.state !== 'PENDING'],
    ['Cancel', (job) => UNFINISHED.has(job.state)],
];

// Kept while a job is looked at, so that the list is as it was left.
const choice = {text: '', state: 'active', mine: false, column: 0, descending: true, opened: new Set()};

/** @type {WeakMap<Job, string>} */
const searchable = new WeakMap();

/** @param {Job} job @param {string[]} words */
function matches(job, words) {
    const text = searchable.get(job) ??
        [job.label, job.name, job.user, job.account, job.partition, job.nodes, job.reason].join(' ').toLowerCase();
    searchable.set(job, text);
    return words.every((word) => text.includes(word));
}

/** @param {Job[]} jobs @param {string} user */
function choose(jobs, user) {
    const words = choice.text.toLowerCase().split(' ').filter(Boolean);
    /** @param {Job} job */
    const inState = (job) => ['all', job.state, UNFINISHED.has(job.state) ? 'active' : 'ended'].includes(choice.state);
    const keyOf = COLUMNS[choice.column][1], sign = choice.descending ? -1 : 1;
    return jobs.filter((job) => inState(job) && (!choice.mine || job.user === user) && (!words.length || matches(job, words)))
        .map((job) => ({job, key: keyOf(job)}))
        .sort((left, right) => left.key === right.key ? 0 : left.key > right.key ? sign : -sign)
        .map(({job}) => job);
}

/**
 * An array takes the place of its first task.
 * @param {Job[]} jobs
 */
function fold(jobs) {
    const arrays = groupBy(jobs.filter((job) => job.array), (job) => String(job.array));
    /** @type {Line[]} */
    const lines = [];
    for (const job of jobs) {
        const tasks = job.array ? arrays.get(String(job.array)) : undefined;
        if (!tasks || tasks.length === 1) {
            lines.push({job});
        } else if (tasks[0] === job) {
            lines.push({job: tasks.find((task) => task.state === 'RUNNING') ?? job, tasks});
            for (const task of choice.opened.has(job.array) ? tasks : [])
                lines.push({job: task, inArray: true});
        }
    }
    return lines;
}

/** @param {Job[]} tasks */
const describeTasks = (tasks) => [...groupBy(tasks, (task) => task.state)]
    .map(([state, some]) => `${count(sum(some, (task) => task.count))} ${state.toLowerCase()}`).join(', ');

/** @param {Line} line @param {HTMLElement | false} box @param {() => void} onToggle */
function drawLine({job, tasks, inArray}, box, onToggle) {
    const open = choice.opened.has(job.array);
    const onclick = () => {
        choice.opened[open ? 'delete' : 'add'](job.array);
        onToggle();
    };
    const first = tasks
        ? html('button', {onclick, 'aria-expanded': open, 'aria-label': `Tasks of array ${job.array}`}, `${job.array} ${open ? '▾' : '▸'}`)
        : html('a', {href: `#/jobs/${job.id}`, style: {paddingLeft: inArray ? '12px' : ''}}, job.label);
    const last = tasks ? describeTasks(tasks) : job.state === 'PENDING' ? html('span', {class: 'faint', title: job.reason}, reasonInWords(job.reason)) : job.nodes;
    return html('div', {class: 'line', role: 'row'}, ...[box, first, job.name, job.user, job.partition, badge(job.state), job.cpus,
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

/**
 * Goes by what the list shows, as the id of an array's record would stand for all its tasks.
 * @param {string} verb @param {Job[]} jobs
 */
async function actOn(verb, jobs) {
    const ids = jobs.map((job) => job.array ? job.label.replace(/%\d+/, '') : job.id);
    for (let first = 0; first < ids.length; first += IDS_PER_REQUEST) {
        const some = encodeURIComponent(ids.slice(first, first + IDS_PER_REQUEST).join(','));
        await request(`${SLUICE}job/${some}?action=${verb.toLowerCase()}`, {method: 'POST'});
    }
}

/** @param {Job[]} ticked @param {() => void} onDone */
const drawActions = (ticked, onDone) => ACTIONS.map(([verb, suits]) => {
    const jobs = ticked.filter(suits), subject = plural(sum(jobs, (job) => job.count), 'job');
    return jobs.length > 0 && html('button', {class: verb === 'Cancel' ? 'danger' : '',
        onclick: () => confirmAction(`${verb} ${subject}?`, `${verb} ${subject}`, () => actOn(verb, jobs).then(onDone))}, verb);
});

/** @param {Job[]} jobs */
const exportJobs = (jobs) => saveCsv('jobs.csv', [
    ['job', 'name', 'user', 'account', 'partition', 'state', 'cpus', 'gpus', 'seconds', 'nodes', 'reason'],
    ...jobs.map((job) => [job.label, job.name, job.user, job.account, job.partition, job.state, job.cpus, job.gpus,
        Math.round(elapsed(job)), job.nodes, job.reason])]);

/** @param {import('./api.js').Session} session @param {URLSearchParams} wishes @returns {import('./api.js').View} */
export function jobsView(session, wishes) {
    /** @type {Job[]} */
    let jobs = [], chosen = jobs, inSight = jobs;
    /** @type {Line[]} */
    let lines = [];
    /** @type {Map<Line, HTMLElement>} */
    let rows = new Map();
    /** @type {Set<number>} */
    const ticked = new Set();
    const head = html('div', {class: 'line head', role: 'row'}), body = html('div'), summary = html('div', {class: 'bar summary'});
    const scroller = html('div', {class: 'scroller', tabindex: 0, onscroll: drawVisible}, body);
    if (wishes.has('search') || wishes.has('state'))
        Object.assign(choice, {text: wishes.get('search') ?? '', state: wishes.get('state') ?? 'active', mine: false});

    /** @param {string} label @param {Job[]} some */
    function tickBox(label, some) {
        const own = session.operator ? some : some.filter((job) => job.user === session.user);
        const box = html('input', {type: 'checkbox', 'aria-label': label, onchange() {
            own.forEach((job) => box.checked ? ticked.add(job.id) : ticked.delete(job.id));
            draw();
        }});
        box.checked = own.every((job) => ticked.has(job.id));
        return own.length > 0 && box;
    }

    /** Rows that stay in sight are left as they are. */
    function drawVisible() {
        const first = Math.max(Math.min(Math.floor(scroller.scrollTop / LINE_HEIGHT), lines.length) - SPARE_LINES, 0);
        const visible = lines.slice(first, first + Math.ceil(innerHeight / LINE_HEIGHT) + 2 * SPARE_LINES), before = rows;
        inSight = visible.map((line) => line.job).filter((job) => job.id !== job.array);
        rows = new Map(visible.map((line) => [line, before.get(line) ??
            drawLine(line, tickBox(`Select ${line.tasks ? line.job.array : line.job.label}`, line.tasks ?? [line.job]), arrange)]));
        Object.assign(body.style, {height: `${lines.length * LINE_HEIGHT}px`, paddingTop: `${first * LINE_HEIGHT}px`});
        const firstKept = visible.findIndex((line) => before.has(line)), elements = [...rows.values()];
        if (firstKept < 0) {
            redraw(body, ...elements,
                !lines.length && empty(jobs.length ? 'No job matches.' : 'There are no jobs. Submit one with sbatch, and it appears here.'));
            return;
        }
        before.forEach((row, line) => rows.has(line) || row.remove());
        body.prepend(...elements.slice(0, firstKept));
        body.append(...elements.slice(firstKept).filter((row) => !row.parentNode));
    }

    function draw() {
        const selected = ticked.size ? chosen.filter((job) => ticked.has(job.id)) : [];
        const onDone = () => {
            ticked.clear();
            draw();
        };
        redraw(summary, html('span', {class: 'faint grow'}, plural(sum(chosen, (job) => job.count), 'job'),
            selected.length > 0 && `, ${count(sum(selected, (job) => job.count))} selected`),
        ...drawActions(selected, onDone), html('button', {onclick: () => exportJobs(chosen)}, 'Export CSV'));
        redraw(head, html('span', {role: 'columnheader'}, tickBox('Select all', chosen)), ...drawHeadings(arrange));
        rows.clear();
        drawVisible();
    }

    function arrange() {
        chosen = choose(jobs, session.user);
        lines = fold(chosen);
        draw();
    }

    return {
        title: 'Jobs',
        element: html('div', {class: 'stack'}, drawControls(arrange),
            html('div', {class: 'card flush'}, summary, html('div', {role: 'table', 'aria-label': 'Jobs'}, head, scroller))),
        async refresh() {
            jobs = await loadJobs(inSight);
            arrange();
        },
    };
}
