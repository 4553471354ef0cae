// Signs in, shows the view that the address names, and keeps it up to date.
import {ApiError, follow, signIn, signOut} from './api.js';
import {empty, html, redraw} from './dom.js';
import {jobView} from './job.js';
import {jobsView} from './jobs.js';
import {nodesView} from './nodes.js';
import {overviewView} from './overview.js';
import {noteNews} from './queue.js';
import {reportsView} from './reports.js';
import {timelineView} from './timeline.js';

const RECONNECT_MS = 2000;
const CLOCK_MS = 30000; // elapsed times and expected starts move without any event
const LEAST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 3000;
const PAUSE_PER_WORK = 3; // a refresh of a long queue is followed by a longer pause

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {import('./api.js').Session} */
let session;
/** @type {import('./api.js').View} */
let view;
let stale = false, refreshing = false, clock = 0;

async function refreshOnce() {
    const shown = view;
    try {
        await shown.refresh();
        if (shown === view && !shown.element.isConnected)
            redraw(find('main'), shown.element);
    } catch (error) {
        const refused = error instanceof ApiError && error.status < 500;
        if (shown === view && (refused || !shown.element.isConnected))
            redraw(find('main'), empty(error instanceof ApiError ? error.message : 'The server does not answer.'));
    }
}

async function refresh() {
    stale = true;
    if (refreshing || document.hidden)
        return;
    for (refreshing = true; stale;) {
        stale = false;
        const started = performance.now(), shown = view;
        await refreshOnce();
        const resumeAt = performance.now() +
            Math.min(Math.max(LEAST_PAUSE_MS, PAUSE_PER_WORK * (performance.now() - started)), LONGEST_PAUSE_MS);
        while (shown === view && performance.now() < resumeAt)
            await pause(50);
    }
    refreshing = false;
}

function route() {
    const [path, query] = location.hash.slice(2).split('?'), [name, id] = path.split('/');
    /** @type {Map<string, (session: import('./api.js').Session, wishes: URLSearchParams) => import('./api.js').View>} */
    const views = new Map([['jobs', jobsView], ['timeline', timelineView], ['nodes', nodesView], ['reports', reportsView]]);
    view = name === 'jobs' && id ? jobView(session, id) : (views.get(name) ?? overviewView)(session, new URLSearchParams(query));
    for (const link of document.querySelectorAll('nav a')) {
        link.removeAttribute('aria-current');
        if (link.getAttribute('href') === `#/${name}`)
            link.setAttribute('aria-current', 'page');
    }
    document.title = `${view.title} · ${session.cluster}`;
    redraw(find('main'), empty('Loading…'));
    clearInterval(clock);
    clock = setInterval(refresh, view.everyMs ?? CLOCK_MS);
    refresh();
}

/** @param {boolean} live */
function showLink(live) {
    find('#link').textContent = live ? 'Live' : 'Disconnected';
    find('#link').className = live ? 'live' : '';
    find('#banner').textContent = live ? '' : 'The cluster does not answer, so this may be out of date. Trying again…';
    find('#banner').hidden = live;
    find('main').classList.toggle('stale', !live);
}

async function stayLive() {
    for (;;) {
        const failure = await follow((news) => {
            news.forEach(noteNews);
            showLink(true);
            refresh();
        }).catch((error) => error);
        if (failure instanceof ApiError && failure.status === 401)
            return location.reload();
        showLink(false);
        await pause(RECONNECT_MS);
    }
}

/** @param {string} complaint */
function askForToken(complaint) {
    const input = html('input', {type: 'password', 'aria-label': 'Token', placeholder: 'SLURM_JWT=…', required: ''});
    const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        start(input.value.trim().replace(/^SLURM_JWT=/, ''));
    };
    find('#link').textContent = 'Signed out';
    find('nav').hidden = true;
    redraw(find('main'), html('form', {class: 'sign-in stack', onsubmit}, html('h1', {}, 'Sign in'),
        html('span', {class: 'faint'}, 'Paste what ', html('code', {}, 'scontrol token'), ' prints. If you came from sview, ',
            'start it again: its address works once.'),
        input, complaint !== '' && html('span', {class: 'state bad', role: 'alert'}, complaint),
        html('button', {class: 'primary'}, 'Sign in')));
}

/** @param {KeyboardEvent} event */
function onKey(event) {
    const search = find('input[type=search]');
    if (event.key === '/' && search && !(event.target instanceof HTMLInputElement)) {
        event.preventDefault();
        search.focus();
    }
}

/** @param {string} [secret] @returns {Promise<void>} */
async function start(secret) {
    try {
        session = await signIn(secret);
    } catch (error) {
        if (error instanceof ApiError && error.status < 500)
            return askForToken(secret ? error.message : '');
        showLink(false);
        setTimeout(start, RECONNECT_MS, secret);
        return;
    }
    find('nav').hidden = false;
    Object.assign(find('#sign-out'), {hidden: session.personal, onclick: signOut});
    addEventListener('keydown', onKey);
    addEventListener('resize', refresh);
    find('#cluster').textContent = session.cluster;
    find('#user').textContent = session.user;
    addEventListener('hashchange', route);
    document.addEventListener('visibilitychange', refresh);
    route();
    stayLive();
}

const invitation = new URLSearchParams(location.search).get('token') ?? undefined;
history.replaceState(null, '', location.pathname + location.hash);
start(invitation);
