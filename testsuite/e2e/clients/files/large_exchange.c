/* Rank 0 publishes 40 MiB that rank 1 reads on demand. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE (40 << 20)

int main(void)
{
    pmix_proc_t self;
    pmix_value_t *got = NULL, blob = { PMIX_BYTE_OBJECT, .data.bo = { malloc(SIZE), SIZE } };
    for (long index = 0; index < SIZE / (long)sizeof index; index++) /* random, so that it cannot be compressed */
        ((long *)blob.data.bo.bytes)[index] = random() << 33 ^ random();
    if (PMIx_Init(&self, NULL, 0) || (self.rank == 0 && PMIx_Put(PMIX_GLOBAL, "blob", &blob)) || PMIx_Commit() ||
        PMIx_Fence(NULL, 0, NULL, 0))
        return 1;
    pmix_proc_t owner = self;
    owner.rank = 0;
    if (self.rank == 1 && PMIx_Get(&owner, "blob", NULL, 0, &got) == PMIX_SUCCESS)
        printf("%zu bytes, %s\n", got->data.bo.size,
               memcmp(got->data.bo.bytes, blob.data.bo.bytes, SIZE) ? "changed" : "intact");
    return PMIx_Fence(NULL, 0, NULL, 0) || PMIx_Finalize(NULL, 0);
}
