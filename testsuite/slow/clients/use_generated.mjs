// Uses the client that ../generated-client generates. It throws at an error, and at an answer of the wrong type.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {client} from './generated/client.gen';
import * as api from './generated/sdk.gen';

client.setConfig({baseUrl: 'http://localhost:6820', throwOnError: true,
    auth: ({name}) => name === 'X-SLURM-USER-TOKEN' ? process.env.SLURM_JWT : undefined});

const submitted = await api.slurmV0045PostJobSubmit({body: {job: {
    name: 'generated', script: '#!/bin/sh\necho "$GREETING"\nsleep 600', current_working_directory: process.cwd(),
    environment: ['PATH=/usr/bin:/bin', 'GREETING=hello'], tres_per_node: 'gres/gpu:1', time_limit: {set: true, number: 10},
}}});
const id = String(submitted.data.job_id), path = {job_id: id};
execFileSync('await', ['hello', 'cat', `slurm-${id}.out`]);

const read = async () => (await api.slurmV0045GetJob({path})).data.jobs[0];
const job = await read();
assert.deepEqual([job.name, job.user_name, job.job_state, job.time_limit.number], ['generated', 'user1', ['RUNNING'], 10]);
assert.equal((await api.slurmV0045GetNodes()).data.nodes.length, 4);
assert.equal((await api.slurmV0045GetPartitions()).data.partitions.length, 3);

await api.slurmV0045DeleteJob({path});
assert.equal((await read()).job_state[0], 'CANCELLED');
