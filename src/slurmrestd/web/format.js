// Numbers, times and sizes as people read them.

export const now = () => Date.now() / 1000;

/** @param {number} value */
export const count = (value) => value.toLocaleString(undefined, {maximumFractionDigits: value < 100 ? 1 : 0});

/** @param {number} amount @param {string} noun */
export const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;

const REASONS = new Map([
    ['None', ''], ['Resources', 'Next, when resources free up'], ['Priority', 'Behind other jobs'], ['Dependency', 'Waits for another job'],
    ['DependencyNeverSatisfied', 'The job it needs has failed'], ['BeginTime', 'Waits for its start time'], ['JobHeldUser', 'Held by its owner'],
    ['JobHeldAdmin', 'Held by an administrator'], ['JobArrayTaskLimit', 'At the array’s limit'], ['Licenses', 'Waits for licenses'],
    ['Reservation', 'Waits for its reservation'], ['PartitionDown', 'Its partition is down'],
]);

/** @param {string} reason as squeue gives it */
export const reasonInWords = (reason) => REASONS.get(reason) ?? reason;

/** @param {number} seconds */
export function duration(seconds) {
    const whole = Math.max(Math.floor(seconds), 0), minutes = Math.floor(whole / 60), hours = Math.floor(minutes / 60);
    const text = hours >= 24 ? `${Math.floor(hours / 24)}d ${hours % 24}h` : hours ? `${hours}h ${minutes % 60}m` : minutes ? `${minutes}m` : `${whole}s`;
    return text.replace(/ 0.$/, '');
}

/** @param {number} time in Unix seconds, or 0 if it is not known */
export const moment = (time) =>
    time ? new Date(time * 1000).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'short'}) : '';

/** @param {number} mib */
export const size = (mib) => mib >= 2 ** 20 ? `${count(mib / 2 ** 20)} TiB` : mib >= 1024 ? `${count(mib / 1024)} GiB` : `${count(mib)} MiB`;

/** @param {string} tres as in "cpu=8,gres/gpu=2" */
export const gpusIn = (tres) => Number(/gres\/gpu=(\d+)/.exec(tres)?.[1] ?? 0);

/** @template T @param {T[]} items @param {(item: T) => number} amount */
export const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);

/** @template T @param {T[]} items @param {(item: T) => string} keyOf */
export function groupBy(items, keyOf) {
    /** @type {Map<string, T[]>} */
    const groups = new Map();
    for (const item of items) {
        const group = groups.get(keyOf(item)) ?? [];
        groups.set(keyOf(item), group);
        group.push(item);
    }
    return groups;
}

/**
 * A spreadsheet would run text that begins like a formula, so that gets an apostrophe before it.
 * @param {(string | number)[][]} rows
 */
export const csv = (rows) => rows.map((row) => row.map((cell) => typeof cell === 'number'
    ? cell : `"${cell.replace(/^[=+\-@\t\r]/, '\'$&').replace(/"/g, '""')}"`).join(',') + '\r\n').join('');
