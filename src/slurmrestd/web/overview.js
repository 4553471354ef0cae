// How full the cluster is, who holds each GPU, and what waits.
import {loadHolders, loadJobs, loadNodes} from './api.js';
import {badge, card, colourOf, empty, html, legend, meter, redraw, table, tone} from './dom.js';
import {count, duration, gpusIn, groupBy, now, size, sum} from './format.js';

/**
 * @typedef {import('./api.js').ClusterNode} ClusterNode
 * @typedef {import('./api.js').Job} Job
 * @typedef {{holder: import('./api.js').Holder, node: string, cpus: number, gpus: string[]}} Share
 */

const MAPPED_NODES_MAX = 600;

/** @param {string} title @param {number} used @param {number} total @param {(amount: number) => string} show */
const usageTile = (title, used, total, show) => html('section', {class: 'card'}, html('span', {class: 'faint'}, title),
    html('div', {class: 'figure'}, `${total ? Math.round(100 * used / total) : 0}% `, html('small', {}, `${show(used)} of ${show(total)}`)),
    meter(used, total));

/** @param {string} title @param {Job[]} jobs */
const jobTile = (title, jobs) => html('section', {class: 'card'}, html('span', {class: 'faint'}, title),
    html('div', {class: 'figure'}, count(sum(jobs, (job) => job.count)), ' ', html('small', {}, 'jobs')),
    html('span', {class: 'faint'}, `${count(sum(jobs, (job) => job.count * job.cpus))} CPUs, ${count(sum(jobs, (job) => job.count * job.gpus))} GPUs`));

/** @param {number} index @param {Share[]} shares */
function gpuCell(index, shares) {
    const holder = shares.find((share) => share.gpus.includes(String(index)))?.holder;
    if (!holder)
        return html('span', {title: `GPU ${index}`}, index);
    const title = `GPU ${index}: ${holder.user}, job ${holder.id} (${holder.name})`;
    return html('a', {href: `#/jobs/${holder.id}`, title, 'aria-label': title, style: {background: colourOf(holder.user)}}, index);
}

/** @param {ClusterNode} node @param {Share[]} shares */
function nodeTile(node, shares) {
    const state = node.state.find((name) => tone(name) === 'bad') ?? node.state[0];
    const unseen = node.alloc_cpus - sum(shares, (share) => share.cpus);
    return html('div', {class: `node ${tone(state)}`, title: node.reason},
        html('div', {class: 'bar'}, html('strong', {}, node.name), badge(state)),
        html('div', {class: 'meter', role: 'img', 'aria-label': `${node.alloc_cpus} of ${node.cpus} CPUs in use`},
            ...shares.map((share) => html('div', {style: {width: `${100 * share.cpus / node.cpus}%`, background: colourOf(share.holder.user)}})),
            unseen > 0 && html('div', {style: {width: `${100 * unseen / node.cpus}%`, background: 'var(--faint)'}})),
        gpusIn(node.tres)
            ? html('div', {class: 'gpus'}, ...Array.from({length: gpusIn(node.tres)}, (_, index) => gpuCell(index, shares)))
            : html('span', {class: 'faint'}, `${node.alloc_cpus} of ${node.cpus} CPUs`));
}

/** @param {ClusterNode[]} nodes @param {import('./api.js').Holder[]} holders */
function nodeMap(nodes, holders) {
    const shares = groupBy(holders.flatMap((holder) => holder.shares.map((share) => ({holder, ...share}))), (share) => share.node);
    return card('Nodes',
        html('div', {class: 'map'}, ...nodes.slice(0, MAPPED_NODES_MAX).map((node) => nodeTile(node, shares.get(node.name) ?? []))),
        !nodes.length && empty('There are no nodes to show.'),
        nodes.length > MAPPED_NODES_MAX && html('p', {}, html('a', {href: '#/nodes'}, `and ${count(nodes.length - MAPPED_NODES_MAX)} more`)),
        legend(holders.map((holder) => holder.user)));
}

/** @param {Job[]} waiting */
function queue(waiting) {
    const soonest = [...waiting].sort((left, right) => (left.start || Infinity) - (right.start || Infinity) || left.id - right.id);
    return card('Next in the queue', !waiting.length ? empty('Nothing is waiting.') : table(['Job', 'User', 'Waits for', 'Starts in'],
        soonest.slice(0, 8).map((job) => [html('a', {href: `#/jobs/${job.id}`}, `${job.label} ${job.name}`), job.user, job.reason,
            job.start ? duration(job.start - now()) : '–'])));
}

/** @param {Job[]} running @param {number} cpus */
function users(running, cpus) {
    const rows = [...groupBy(running, (job) => job.user)].map(([user, jobs]) => ({user, jobs, cpus: sum(jobs, (job) => job.cpus)}));
    return card('Running now', !running.length ? empty('Nothing is running. Try: sbatch --wrap hostname')
        : table(['User', 'Jobs', 'GPUs', 'CPUs', 'Share of CPUs'], rows.sort((left, right) => right.cpus - left.cpus).slice(0, 8).map((row) =>
            [row.user, count(row.jobs.length), count(sum(row.jobs, (job) => job.gpus)), count(row.cpus), meter(row.cpus, cpus)])));
}

/** @returns {import('./api.js').View} */
export function overviewView() {
    const element = html('div', {class: 'stack'});
    async function refresh() {
        const [nodes, holders, jobs] = await Promise.all([loadNodes().catch(() => []), loadHolders(), loadJobs()]);
        const running = jobs.filter((job) => job.state === 'RUNNING'), waiting = jobs.filter((job) => job.state === 'PENDING');
        const cpus = sum(nodes, (node) => node.cpus), gpus = sum(nodes, (node) => gpusIn(node.tres));
        redraw(element,
            html('div', {class: 'tiles'},
                gpus > 0 && usageTile('GPUs', sum(nodes, (node) => gpusIn(node.tres_used)), gpus, count),
                usageTile('CPUs', sum(nodes, (node) => node.alloc_cpus), cpus, count),
                usageTile('Memory', sum(nodes, (node) => node.alloc_memory), sum(nodes, (node) => node.real_memory), size),
                jobTile('Running', running), jobTile('Waiting', waiting)),
            nodeMap(nodes, holders),
            html('div', {class: 'columns'}, queue(waiting), users(running, cpus)));
    }
    return {title: 'Overview', element, refresh};
}
