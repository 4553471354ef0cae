// GPU-hours and CPU-hours over time, and fair share.
import {SLUICE, SLURM, request} from './api.js';
import {card, chartWidth, colourOf, empty, html, legend, meter, newPalette, redraw, saveCsv, svg, table} from './dom.js';
import {count, groupBy, sum} from './format.js';

/**
 * @typedef {{account: string, user: string, cpu: number, gpu: number}} Usage in seconds
 * @typedef {{start: number, rows: Usage[]}} Period
 */

const HEIGHT = 260, LEFT = 48, BOTTOM = 22, TOP = 8;
const PALETTES = {user: colourOf, account: newPalette()};
const RELOAD_MS = 60000; // a report is many queries, and one job changes it little

/** @param {Period[]} periods @param {'cpu' | 'gpu'} resource @param {'account' | 'user'} owner */
function chart(periods, resource, owner) {
    const width = chartWidth(), slot = (width - LEFT) / periods.length;
    const peakHours = Math.max(...periods.map((period) => sum(period.rows, (row) => row[resource]) / 3600), 1);
    const unit = 4 * 10 ** Math.floor(Math.log10(peakHours / 4)), most = 3600 * unit * Math.ceil(peakHours / unit);
    const y = (/** @type {number} */ seconds) => TOP + (HEIGHT - BOTTOM - TOP) * (1 - seconds / most);
    const grid = [0, 0.25, 0.5, 0.75, 1].map((part) => svg('g', {}, svg('line', {x1: LEFT, x2: width, y1: y(part * most), y2: y(part * most)}),
        svg('text', {x: LEFT - 8, y: y(part * most) + 4, 'text-anchor': 'end'}, count(part * most / 3600))));
    const columns = periods.map((period, index) => {
        const day = new Date(period.start * 1000).toLocaleDateString(undefined, {month: 'short', day: 'numeric'});
        let below = 0;
        const parts = [...groupBy(period.rows, (row) => row[owner])].sort().map(([name, rows]) => {
            const seconds = sum(rows, (row) => row[resource]);
            below += seconds;
            return svg('rect', {x: LEFT + (index + 0.12) * slot, width: 0.76 * slot, y: y(below), height: y(0) - y(seconds), style: {fill: PALETTES[owner](name)}},
                svg('title', {}, `${day}, ${name}: ${count(seconds / 3600)} hours`));
        });
        return svg('g', {}, ...parts, index % Math.ceil(80 / slot) === 0 &&
            svg('text', {x: LEFT + (index + 0.5) * slot, y: HEIGHT - 5, 'text-anchor': 'middle'}, day));
    });
    return svg('svg', {class: 'chart', viewBox: `0 0 ${width} ${HEIGHT}`, role: 'img', 'aria-label': 'Hours used over time'}, ...grid, ...columns);
}

/** @param {Usage[]} rows @param {'cpu' | 'gpu'} resource @param {'account' | 'user'} owner */
const totals = (rows, resource, owner) => table([owner === 'user' ? 'User' : 'Account', 'GPU-hours', 'CPU-hours', 'Part of all'],
    [...groupBy(rows, (row) => row[owner])].map(([name, own]) => ({name, gpu: sum(own, (row) => row.gpu), cpu: sum(own, (row) => row.cpu)}))
        .sort((left, right) => right[resource] - left[resource]).slice(0, 100).map((total) =>
            [total.name, count(total.gpu / 3600), count(total.cpu / 3600), meter(total[resource], sum(rows, (row) => row[resource]))]));

/** @param {any[]} shares as the REST API has them */
function fairShares(shares) {
    const percent = (/** @type {{number: number}} */ part) => `${count(100 * part.number)}%`;
    const users = shares.filter((share) => share.type[0] === 'USER');
    return table(['User', 'Account', 'Share of account', 'Usage of account', 'Factor'], users.slice(0, 100).map((share) =>
        [share.name, share.parent, percent(share.shares_normalized), percent(share.effective_usage), share.fairshare.factor.number.toFixed(2)]));
}

/** @param {Period[]} periods */
const download = (periods) => saveCsv('usage.csv', [['from', 'account', 'user', 'gpu_hours', 'cpu_hours'],
    ...periods.flatMap((period) => period.rows.map((row) =>
        [new Date(period.start * 1000).toLocaleDateString('sv'), row.account, row.user, row.gpu / 3600, row.cpu / 3600]))]);

/** @param {import('./api.js').Session} session @returns {import('./api.js').View} */
export function reportsView(session) {
    if (!session.accounting)
        return {title: 'Reports', element: empty('Reports need accounting, and this cluster has no slurmdbd.'), refresh: async () => {}};
    /** @type {Period[]} */
    let periods = [];
    /** @type {Promise<any[]>} */
    let loading;
    let loadedAt = 0, loadedDays = '';
    /** @param {string} label @param {string[][]} options */
    const choice = (label, options) => html('select', {'aria-label': label, onchange: refresh}, ...options.map(([value, text]) => html('option', {value}, text)));
    const resources = choice('Resource', [['cpu', 'CPU-hours'], ['gpu', 'GPU-hours']]);
    const owners = choice('Grouping', [['account', 'by account'], ['user', 'by user']]);
    const days = choice('Span', [['30', 'Last 30 days'], ['7', 'Last 7 days'], ['365', 'Last year']]);
    const body = html('div', {class: 'stack'});

    async function refresh() {
        if (days.value !== loadedDays || Date.now() - loadedAt > RELOAD_MS) {
            [loadedAt, loadedDays] = [Date.now(), days.value];
            loading = Promise.all([request(`${SLUICE}usage?days=${days.value}`), request(`${SLURM}shares`)]);
            loading.catch(() => { loadedAt = 0; });
        }
        const [usage, {shares: {shares}}] = await loading;
        periods = usage.periods;
        const resource = resources.value === 'gpu' ? 'gpu' : 'cpu', owner = owners.value === 'user' ? 'user' : 'account';
        const rows = periods.flatMap((period) => period.rows);
        redraw(body,
            card(`${resource.toUpperCase()}-hours by ${owner}`, rows.some((row) => row[resource]) ? chart(periods, resource, owner) : empty('None were used in this span.'),
                legend(rows.map((row) => row[owner]), PALETTES[owner])),
            html('div', {class: 'columns'}, card('Totals', totals(rows, resource, owner)), card('Fair share', fairShares(shares))));
    }
    return {title: 'Reports', refresh, element: html('div', {class: 'stack'}, html('div', {class: 'bar'}, resources, owners, days,
        html('span', {class: 'grow'}), html('button', {onclick: () => download(periods)}, 'Export CSV')), body)};
}
