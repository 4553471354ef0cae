// Talks to the gateway. The secret goes in a header and never in a cookie, which every port of a host would share.

/**
 * @typedef {{id: number, label: string, array: number, count: number, name: string, user: string, account: string,
 *     partition: string, state: string, reason: string, nodes: string, cpus: number, gpus: number, priority: number,
 *     start: number, end: number}} Job
 * @typedef {{name: string, state: string[], cpus: number, alloc_cpus: number, real_memory: number,
 *     alloc_memory: number, tres: string, tres_used: string, partitions: string[], reason: string}} ClusterNode
 * @typedef {{id: number, name: string, user: string, shares: {node: string, cpus: number, gpus: string[]}[]}} Holder
 * @typedef {{user: string, personal: boolean, accounting: boolean, operator: boolean, administrator: boolean,
 *     cluster: string}} Session
 * @typedef {{kind: string, data: any}} News
 */

/**
 * A view keeps its element, and refresh() brings what it shows up to date.
 * @typedef {{title: string, element: HTMLElement, refresh: () => Promise<void>, everyMs?: number}} View
 */

export const SLURM = 'slurm/v0.0.45/';
export const SLUICE = 'sluice/v1/';
const SECRET_KEY = 'sluice-secret';

export class ApiError extends Error {
    /** @param {number} status @param {string} message */
    constructor(status, message) {
        super(message);
        this.status = status;
    }
}

/** @param {string} [secret] */
const headers = (secret) => ({Authorization: `Bearer ${secret ?? localStorage.getItem(SECRET_KEY) ?? ''}`});

/**
 * @param {string} path
 * @param {{method?: string, body?: object, secret?: string}} [options]
 * @returns {Promise<any>}
 */
export async function request(path, options = {}) {
    const {method = 'GET', body, secret} = options;
    const response = await fetch(path, {method, headers: headers(secret), body: body && JSON.stringify(body)});
    const answer = response.headers.get('Content-Type') === 'application/json' ? await response.json() : undefined;
    if (!answer || answer.errors.length)
        throw new ApiError(response.status, answer?.errors[0].description ?? await response.text());
    return answer;
}

/**
 * Trades sview's invitation, or a token of `scontrol token`, for a session. Without one, resumes the last.
 * @param {string} [secret]
 * @returns {Promise<Session>}
 */
export async function signIn(secret) {
    const answer = await request(`${SLUICE}session`, {method: 'POST', secret});
    localStorage.setItem(SECRET_KEY, answer.secret);
    return {...answer, cluster: answer.meta.slurm.cluster};
}

export function signOut() {
    localStorage.removeItem(SECRET_KEY);
    location.reload();
}

/**
 * Calls `onNews` whenever events arrive, until the stream ends.
 * @param {(news: News[]) => void} onNews
 */
export async function follow(onNews) {
    const response = await fetch(`${SLUICE}events`, {headers: headers()});
    if (!response.ok || !response.body)
        throw new ApiError(response.status, 'The event stream was refused.');
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = '';
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
        const events = (unfinished + piece.value).split('\n\n');
        unfinished = events.pop() ?? '';
        const news = events.flatMap((text) => {
            const [, kind, data] = /^event: (.*)\ndata: (.*)/m.exec(text) ?? [];
            return kind ? [{kind, data: JSON.parse(data)}] : [];
        });
        if (news.length)
            onNews(news);
    }
}

/** @returns {Promise<Holder[]>} */
export const loadHolders = async () => (await request(`${SLUICE}holders`)).jobs;
/** @returns {Promise<ClusterNode[]>} */
export const loadNodes = async () => (await request(`${SLURM}nodes`)).nodes;
