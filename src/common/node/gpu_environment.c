#include "common/node/gpu_environment.h"

#include "common/base/base.h"
#include "common/base/environment.h"

#define NEURON_VARIABLE "NEURON_RT_VISIBLE_CORES"

static const struct runtime {
    const char *variable;
    const char *flag; /* in gres.conf */
    const char *vendor;
} runtimes[] = {
    { "CUDA_VISIBLE_DEVICES", "nvidia_gpu_env", "nvidia" },
    { "ROCR_VISIBLE_DEVICES", "amd_gpu_env", "amd" },
    { "ZE_AFFINITY_MASK", "intel_gpu_env", "intel" },
    { "GPU_DEVICE_ORDINAL", "opencl_env", NULL },
};

void grant_gpus(const struct grant *grant, struct bitset *gpus)
{
    VECTOR_EACH (const struct gres, gres, &grant->gres)
        if (string_equal(gres->name, "gpu") || string_equal(gres->name, "shard"))
            bitset_unite(gpus, &gres->devices);
}

const struct gres_device *gres_device_at(const struct vector *devices, const char *name, uint32_t position)
{
    VECTOR_EACH (const struct gres_device, device, devices)
        if (string_equal(device->name, name) && position-- == 0)
            return device;
    return NULL;
}

/* Flags decide, then the vendor. A GPU of which neither is known is shown to all. */
static bool serves(const struct runtime *runtime, const struct gres_device *device)
{
    if (!device)
        return true;
    if (list_text_contains_fold(device->flags, "no_gpu_env"))
        return false;
    for (size_t index = 0; index < LENGTH_OF(runtimes); index++)
        if (list_text_contains_fold(device->flags, runtimes[index].flag))
            return list_text_contains_fold(device->flags, runtime->flag);
    return !device->vendor || string_equal(device->vendor, runtime->vendor);
}

/* A runtime counts the GPUs that it can open, and not those of other vendors. */
static uint32_t number_in_runtime(const struct vector *devices, uint32_t gpu, const struct bitset *reachable)
{
    const struct gres_device *own = gres_device_at(devices, "gpu", gpu);
    uint32_t count = 0;
    for (uint32_t earlier = 0; earlier < gpu; earlier++) {
        const struct gres_device *other = own && own->vendor ? gres_device_at(devices, "gpu", earlier) : NULL;
        bool foreign = other && other->vendor && !string_equal(other->vendor, own->vendor);
        count += !foreign && (!reachable || bitset_has(reachable, earlier));
    }
    return count;
}

/* Neuron's runtime numbers the cores of its devices, one device after another. */
static void set_neuron_cores(struct vector *environment, const struct vector *devices, const struct bitset *visible,
                             const struct bitset *reachable)
{
    AUTO(bitset) struct bitset cores = { 0 };
    const struct gres_device *device;
    for (uint32_t gpu = 0, next_core = 0; (device = gres_device_at(devices, "gpu", gpu)); gpu++) {
        if (!string_equal(device->vendor, "aws") || (reachable && !bitset_has(reachable, gpu)))
            continue;
        if (bitset_has(visible, gpu) && !list_text_contains_fold(device->flags, "no_gpu_env"))
            bitset_add_range(&cores, next_core, device->unit_count);
        next_core += device->unit_count;
    }
    AUTO(buffer) struct buffer value = { 0 };
    bitset_format(&value, &cores);
    environment_set(environment, NEURON_VARIABLE, value.length ? value.data : NULL);
}

void gpu_environment_set(struct vector *environment, const struct vector *devices, const struct bitset *visible,
                         const struct bitset *reachable)
{
    for (const struct runtime *runtime = runtimes; runtime < runtimes + LENGTH_OF(runtimes); runtime++) {
        AUTO(buffer) struct buffer value = { 0 };
        BITSET_EACH (gpu, visible) {
            const struct gres_device *device = gres_device_at(devices, "gpu", gpu);
            if (!serves(runtime, device))
                continue;
            buffer_separate(&value, ",");
            if (device && string_after(device->uuid, "MIG-")) /* a MIG instance has no number */
                buffer_add(&value, device->uuid);
            else
                buffer_add_number(&value, number_in_runtime(devices, gpu, reachable));
        }
        environment_set(environment, runtime->variable, value.data);
    }
    set_neuron_cores(environment, devices, visible, reachable);
}

void gpu_environment_forget(struct vector *environment)
{
    for (size_t index = 0; index < LENGTH_OF(runtimes); index++)
        environment_set(environment, runtimes[index].variable, NULL);
    environment_set(environment, NEURON_VARIABLE, NULL);
}

char *gpu_list_format(const struct bitset *gpus)
{
    struct buffer text = { 0 };
    BITSET_EACH (gpu, gpus) {
        buffer_separate(&text, ",");
        buffer_add_number(&text, gpu);
    }
    return buffer_take(&text);
}
