// Running jobs until their time limits, and waiting ones where the scheduler has planned them.
import {card, chartWidth, colourOf, empty, html, legend, redraw, svg} from './dom.js';
import {count, groupBy, moment, now} from './format.js';
import {loadJobs} from './queue.js';

const TOP = 26, ROW = 24, ROWS_MAX = 300;

/** @param {import('./api.js').Job[]} jobs @param {number} hours */
function chart(jobs, hours) {
    const right = chartWidth(), narrow = right < 700, left = narrow ? 110 : 190;
    const step = hours * 3600 / 8, from = now() - step, until = from + 9 * step, height = TOP + jobs.length * ROW;
    /** @param {number} time */
    const x = (time) => left + (right - left) * Math.min(Math.max((time - from) / (until - from), 0), 1);
    const ticks = Array.from({length: 9}, (_, index) => (Math.ceil(from / step) + index) * step).map((time, index) => svg('g', {},
        svg('line', {x1: x(time), x2: x(time), y1: TOP - 6, y2: height}),
        index % (narrow ? 3 : 1) === 0 && x(time) < right - 30 && svg('text', {x: x(time), y: 12, 'text-anchor': 'middle'}, new Date(time * 1000).toLocaleString(undefined,
            {weekday: hours > 24 ? 'short' : undefined, hour: 'numeric', minute: '2-digit'}))));
    const bars = jobs.map((job, index) => {
        const y = TOP + index * ROW, width = Math.max(x(job.end || until) - x(job.start), 2), planned = job.state === 'PENDING';
        return svg('a', {href: `#/jobs/${job.id}`},
            svg('title', {}, `${job.user}: ${planned ? 'planned for' : 'since'} ${moment(job.start)}; ${job.nodes}`),
            svg('text', {x: 0, y: y + 14}, `${job.label} ${job.name}`.slice(0, left / 6.5)),
            svg('rect', {x: x(job.start), y, width, height: ROW - 4, rx: 4, class: planned ? 'planned' : '', style: {fill: colourOf(job.user)}}),
            width > 8 * job.nodes.length + 12 && svg('text', {x: x(job.start) + 8, y: y + 14, class: planned ? 'on-pale' : 'on-colour'}, job.nodes));
    });
    return svg('svg', {class: 'chart', viewBox: `0 0 ${right} ${height}`, 'aria-label': 'Timeline of jobs'}, ...ticks, ...bars,
        svg('line', {class: 'now', x1: x(now()), x2: x(now()), y1: TOP - 6, y2: height}));
}

/**
 * The tasks of an array that started in the same minute share a bar.
 * @param {import('./api.js').Job[]} jobs
 */
const foldArrays = (jobs) => [...groupBy(jobs, (job) => `${job.array || job.id} ${job.state} ${Math.floor(job.start / 60)}`).values()]
    .map((tasks) => tasks.length === 1 ? tasks[0] : {...tasks[0], label: String(tasks[0].array), nodes: `${count(tasks.length)} tasks`});

/** @returns {import('./api.js').View} */
export function timelineView() {
    const body = html('div');
    const span = html('select', {'aria-label': 'Span', onchange: refresh},
        ...[[8, 'Next 8 hours'], [2, 'Next 2 hours'], [24, 'Next day'], [168, 'Next week']].map(([value, label]) => html('option', {value}, label)));
    async function refresh() {
        const hours = Number(span.value);
        const until = now() + hours * 3600;
        const jobs = foldArrays((await loadJobs()).filter((job) => job.start && job.start < until && /RUNNING|PENDING/.test(job.state)))
            .sort((left, right) => left.start - right.start || left.end - right.end);
        const shown = jobs.slice(0, ROWS_MAX);
        redraw(body, card('Running and planned', shown.length ? chart(shown, hours) : empty('Nothing runs or is planned in this span.'),
            jobs.length > ROWS_MAX && html('p', {class: 'faint'}, `and ${count(jobs.length - ROWS_MAX)} more`),
            legend(shown.map((job) => job.user))));
    }
    return {title: 'Timeline', refresh, element: html('div', {class: 'stack'},
        html('div', {class: 'bar'}, span, html('span', {class: 'faint'}, 'Bars end at time limits. Pale ones are planned, and move up as jobs end early.')), body)};
}
