/* Short names for models of hardware, as types of GRES and names of partitions. The results are the caller's to free.
 */
#pragma once

/* "NVIDIA GeForce RTX 4070 Ti" is rtx4070ti, and "NVIDIA A100-SXM4-40GB" is a100. */
char *hardware_name_of_gpu(const char *model);
/* "AMD EPYC 7763 64-Core Processor" is epyc7763, and "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz" is xeongold6338. */
char *hardware_name_of_cpu(const char *model);
