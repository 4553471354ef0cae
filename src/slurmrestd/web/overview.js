// How full the cluster is, who holds each GPU, and what waits.
import {loadHolders, loadNodes} from './api.js';
import {badge, card, colourOf, empty, html, legend, linkToJobs, meter, redraw, table, tone} from './dom.js';
import {count, duration, gpusIn, groupBy, now, reasonInWords, size, sum} from './format.js';
import {loadJobs} from './queue.js';

/**
 * @typedef {import('./api.js').ClusterNode} ClusterNode
 * @typedef {import('./api.js').Job} Job
 * @typedef {{holder: import('./api.js').Holder, node: string, cpus: number, gpus: string[]}} Share
 */

const TILES_MAX = 96; // a larger cluster gets a small square for each node
const ROWS_MAX = 8;

/** @param {string} title @param {number} used @param {number} total @param {(amount: number) => string} show */
const usageTile = (title, used, total, show) => html('section', {class: 'card'}, html('span', {class: 'faint'}, title),
    html('div', {class: 'figure'}, `${total ? Math.round(100 * used / total) : 0}% `, html('small', {}, `${show(used)} of ${show(total)}`)),
    meter(used, total));

/** @param {string} title @param {string} state @param {Job[]} jobs */
const jobTile = (title, state, jobs) => html('section', {class: 'card'}, html('span', {class: 'faint'}, title),
    html('div', {class: 'figure'}, linkToJobs({state}, count(sum(jobs, (job) => job.count))), ' ', html('small', {}, 'jobs')),
    html('span', {class: 'faint'}, `${count(sum(jobs, (job) => job.count * job.cpus))} CPUs, ${count(sum(jobs, (job) => job.count * job.gpus))} GPUs`));

/** @param {number} index @param {Share[]} shares */
function gpuCell(index, shares) {
    const holder = shares.find((share) => share.gpus.includes(String(index)))?.holder;
    if (!holder)
        return html('span', {title: `GPU ${index}`}, index);
    const title = `GPU ${index}: ${holder.user}, job ${holder.id} (${holder.name})`;
    return html('a', {href: `#/jobs/${holder.id}`, title, 'aria-label': title, style: {background: colourOf(holder.user)}}, index);
}

/** @param {ClusterNode} node */
const stateOf = (node) => node.state.find((name) => tone(name) === 'bad') ?? node.state[0];

/** @param {ClusterNode} node @param {Share[]} shares */
function nodeSquare(node, shares) {
    const users = [...new Set(shares.map((share) => share.holder.user))];
    const title = `${node.name}: ${stateOf(node).toLowerCase()}, ${node.alloc_cpus} of ${node.cpus} CPUs ${users.join(', ')}`;
    const gpus = Array.from({length: gpusIn(node.tres)}, (_, index) => shares.find((share) => share.gpus.includes(String(index))));
    const parts = gpus.length ? gpus.map((share) => ({share, part: 1 / gpus.length})) : shares.map((share) => ({share, part: share.cpus / node.cpus}));
    return html('a', {class: tone(stateOf(node)), href: `#/nodes?search=${encodeURIComponent(node.name)}`, title, 'aria-label': title, tabindex: -1},
        ...parts.map(({share, part}) => html('i', {style: {width: `${100 * part}%`, background: share ? colourOf(share.holder.user) : ''}})));
}

/** @param {ClusterNode} node @param {Share[]} shares */
function nodeTile(node, shares) {
    const state = stateOf(node);
    const unseen = node.alloc_cpus - sum(shares, (share) => share.cpus);
    return html('div', {class: `node ${tone(state)}`, title: node.reason},
        html('div', {class: 'bar'}, html('strong', {}, node.name), badge(state)),
        html('div', {class: 'meter', role: 'img', 'aria-label': `${node.alloc_cpus} of ${node.cpus} CPUs in use`},
            ...shares.map((share) => html('div', {style: {width: `${100 * share.cpus / node.cpus}%`, background: colourOf(share.holder.user)}})),
            unseen > 0 && html('div', {style: {width: `${100 * unseen / node.cpus}%`, background: 'var(--faint)'}})),
        gpusIn(node.tres)
            ? html('div', {class: 'gpus'}, ...Array.from({length: gpusIn(node.tres)}, (_, index) => gpuCell(index, shares)))
            : html('span', {class: 'faint note'}, node.reason || `${node.alloc_cpus} of ${node.cpus} CPUs`));
}

/** @param {ClusterNode[]} nodes @param {import('./api.js').Holder[]} holders */
function nodeMap(nodes, holders) {
    const shares = groupBy(holders.flatMap((holder) => holder.shares.map((share) => ({holder, ...share}))), (share) => share.node);
    return card('Nodes',
        nodes.length <= TILES_MAX ? html('div', {class: 'map'}, ...nodes.map((node) => nodeTile(node, shares.get(node.name) ?? [])))
            : html('div', {class: 'squares'}, ...nodes.map((node) => nodeSquare(node, shares.get(node.name) ?? []))),
        !nodes.length && empty('There are no nodes to show.'),
        legend(holders.map((holder) => holder.user)));
}

/**
 * Those with a planned start, and then by priority.
 * @param {Job[]} waiting
 */
const soonest = (waiting) => [...waiting].sort((left, right) =>
    (left.start || Infinity) - (right.start || Infinity) || right.priority - left.priority || left.id - right.id).slice(0, ROWS_MAX);

/** @param {Job[]} next */
const queue = (next) => card('Next in the queue', !next.length ? empty('Nothing is waiting.') : table(['Job', 'User', 'Why', 'Starts in'],
    next.map((job) => [html('a', {href: `#/jobs/${job.id}`}, `${job.label} ${job.name}`), job.user, reasonInWords(job.reason),
        job.start ? duration(job.start - now()) : '–'])));

/** @param {ClusterNode[]} nodes @param {Job[]} waiting */
function partitions(nodes, waiting) {
    const members = groupBy(nodes.flatMap((node) => node.partitions.map((name) => ({name, node}))), ({name}) => name);
    const queues = groupBy(waiting, (job) => job.partition);
    return card('Partitions', table(['Partition', 'Nodes', 'Free CPUs', 'Free GPUs', 'Waiting jobs', 'In use'], [...members].map(([name, own]) => {
        const all = own.map(({node}) => node), up = all.filter((node) => tone(stateOf(node)) !== 'bad'), gpus = sum(all, (node) => gpusIn(node.tres));
        return [linkToJobs({search: name}, name), up.length < all.length ? `${count(up.length)} of ${count(all.length)} up` : count(all.length),
            count(sum(up, (node) => node.cpus - node.alloc_cpus)), gpus ? count(sum(up, (node) => gpusIn(node.tres) - gpusIn(node.tres_used))) : '–',
            count(sum(queues.get(name) ?? [], (job) => job.count)),
            gpus ? meter(sum(all, (node) => gpusIn(node.tres_used)), gpus) : meter(sum(all, (node) => node.alloc_cpus), sum(all, (node) => node.cpus))];
    })));
}

/** @param {Job[]} running @param {number} cpus */
function users(running, cpus) {
    const rows = [...groupBy(running, (job) => job.user)].map(([user, jobs]) => ({user, jobs, cpus: sum(jobs, (job) => job.cpus)}));
    return card('Running now', !running.length ? empty('Nothing is running. Try: sbatch --wrap hostname')
        : table(['User', 'Jobs', 'GPUs', 'CPUs', 'Share of CPUs'], rows.sort((left, right) => right.cpus - left.cpus).slice(0, ROWS_MAX).map((row) =>
            [linkToJobs({search: row.user}, row.user), count(row.jobs.length), count(sum(row.jobs, (job) => job.gpus)), count(row.cpus), meter(row.cpus, cpus)])));
}

/** @returns {import('./api.js').View} */
export function overviewView() {
    const element = html('div', {class: 'stack'});
    /** @type {Job[]} */
    const next = [];
    async function refresh() {
        const [nodes, holders, jobs] = await Promise.all([loadNodes().catch(() => []), loadHolders(), loadJobs(next)]);
        const running = jobs.filter((job) => job.state === 'RUNNING'), waiting = jobs.filter((job) => job.state === 'PENDING');
        const cpus = sum(nodes, (node) => node.cpus), gpus = sum(nodes, (node) => gpusIn(node.tres));
        next.splice(0, ROWS_MAX, ...soonest(waiting));
        redraw(element,
            html('div', {class: 'tiles'},
                gpus > 0 && usageTile('GPUs', sum(nodes, (node) => gpusIn(node.tres_used)), gpus, count),
                usageTile('CPUs', sum(nodes, (node) => node.alloc_cpus), cpus, count),
                usageTile('Memory', sum(nodes, (node) => node.alloc_memory), sum(nodes, (node) => node.real_memory), size),
                jobTile('Running', 'RUNNING', running), jobTile('Waiting', 'PENDING', waiting)),
            nodeMap(nodes, holders),
            html('div', {class: 'columns'}, queue(next), users(running, cpus)),
            nodes.length > 0 && partitions(nodes, waiting));
    }
    return {title: 'Overview', element, refresh};
}
