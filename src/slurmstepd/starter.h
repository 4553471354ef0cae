/* The process that slurmd starts once, and that forks a slurmstepd for each step. A fork costs half of what loading the
 * program again does, and unlike slurmd this process has one thread and holds nothing of any job. */
#pragma once

/* Exits when slurmd has gone. Returns only in a new slurmstepd, which has its descriptors in place. */
void starter_serve(int argc, char **argv);
