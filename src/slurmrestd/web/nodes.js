// The nodes, which an administrator may drain and resume.
import {SLURM, loadNodes, request} from './api.js';
import {badge, confirmAction, empty, html, meter, redraw, table} from './dom.js';
import {count, gpusIn, size} from './format.js';

const ROWS_MAX = 500;

/** @param {import('./api.js').ClusterNode} node */
function action(node) {
    const out = node.state.some((state) => ['DRAIN', 'DOWN', 'FAIL'].includes(state)), verb = out ? 'Resume' : 'Drain';
    /** @param {string} reason */
    const send = (reason) => request(`${SLURM}node/${encodeURIComponent(node.name)}`,
        {method: 'POST', body: out ? {state: ['RESUME']} : {state: ['DRAIN'], reason}});
    return html('button', {'aria-label': `${verb} ${node.name}`,
        onclick: () => confirmAction(`${verb} ${node.name}?`, verb, send, out ? undefined : 'Reason')}, verb);
}

/** @param {number} used @param {number} total @param {(amount: number) => string} show */
const usage = (used, total, show) => total > 0 && html('div', {}, `${show(used)} of ${show(total)}`, meter(used, total));

/** @param {import('./api.js').Session} session @param {URLSearchParams} wishes @returns {import('./api.js').View} */
export function nodesView(session, wishes) {
    /** @type {import('./api.js').ClusterNode[]} */
    let nodes = [];
    const body = html('section', {class: 'card nodes'});
    const search = html('input', {type: 'search', class: 'grow', placeholder: 'Search by name, state, partition or reason', 'aria-label': 'Search', oninput: draw});
    search.value = wishes.get('search') ?? '';
    function draw() {
        const chosen = nodes.filter((node) => `${node.name} ${node.state} ${node.partitions} ${node.reason}`.toLowerCase().includes(search.value.toLowerCase()));
        redraw(body, !chosen.length ? empty('No node matches.') : table(['Node', 'State', 'CPUs', 'Memory', 'GPUs', 'Partitions', 'Reason', ''],
            chosen.slice(0, ROWS_MAX).map((node) => [html('strong', {}, node.name), html('div', {class: 'bar'}, ...node.state.map(badge)),
                usage(node.alloc_cpus, node.cpus, count), usage(node.alloc_memory, node.real_memory, size),
                usage(gpusIn(node.tres_used), gpusIn(node.tres), count), node.partitions.join(', '), node.reason,
                session.administrator && action(node)])),
        chosen.length > ROWS_MAX && html('p', {class: 'faint'}, `and ${count(chosen.length - ROWS_MAX)} more: search to narrow the list`));
    }
    return {
        title: 'Nodes',
        element: html('div', {class: 'stack'}, html('div', {class: 'bar'}, search), body),
        async refresh() {
            nodes = await loadNodes();
            draw();
        },
    };
}
