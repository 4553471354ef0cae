#include "slurmd/hardware.h"

#include <hwloc.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "common/base/base.h"
#include "common/base/clock.h"
#include "common/text/command_line.h"

static uint32_t count_of(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    int count = hwloc_get_nbobjs_by_type(topology, type);
    return (uint32_t)MAX(count, 0);
}

static hwloc_obj_type_t socket_type(const char *parameters)
{
    if (list_text_contains_fold(parameters, "l3cache_as_socket"))
        return HWLOC_OBJ_L3CACHE;
    return list_text_contains_fold(parameters, "numa_node_as_socket") ? HWLOC_OBJ_NUMANODE : HWLOC_OBJ_PACKAGE;
}

static int describe_processors(const char *parameters, struct node_report *report, struct error *err)
{
    setenv("HWLOC_PLUGINS_PATH", "/nonexistent", 0); /* they probe displays and accelerators, which takes long */
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return error_system(err, "cannot start hwloc");
    int result = hwloc_topology_load(topology) < 0 ? error_system(err, "hwloc cannot read this machine's topology") : 0;
    if (result == 0) {
        uint32_t threads = MAX(count_of(topology, HWLOC_OBJ_PU), 1), cores = count_of(topology, HWLOC_OBJ_CORE);
        uint32_t sockets = count_of(topology, socket_type(parameters));
        /* Unlike cores, or unlike sockets, can only be described as so many single ones. */
        cores = cores && threads % cores == 0 ? cores : threads;
        report->cpus = threads;
        report->boards = 1;
        report->sockets = sockets && cores % sockets == 0 ? sockets : 1;
        report->cores_per_socket = cores / report->sockets;
        report->threads_per_core = threads / cores;
        hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
        string_replace(&report->cpu_model, package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL);
    }
    hwloc_topology_destroy(topology);
    return result;
}

static struct sysinfo system_figures(void)
{
    struct sysinfo figures = { 0 };
    sysinfo(&figures);
    return figures;
}

int hardware_describe(const char *parameters, const char *tmp_directory, struct node_report *report, struct error *err)
{
    struct sysinfo figures = system_figures();
    struct utsname kernel = { 0 };
    struct statvfs tmp;
    uname(&kernel);
    report->real_memory_mib = (uint64_t)figures.totalram * figures.mem_unit >> 20;
    report->tmp_disk_mib =
        tmp_directory && statvfs(tmp_directory, &tmp) == 0 ? (uint64_t)tmp.f_blocks * tmp.f_frsize >> 20 : 0;
    report->architecture = string_copy(kernel.machine);
    report->operating_system = string_format("%s %s %s", kernel.sysname, kernel.release, kernel.version);
    report->version = string_copy(SLURM_VERSION);
    report->boot_time = clock_wall_ms() / 1000 - figures.uptime;
    return describe_processors(parameters, report, err);
}

uint32_t hardware_load_hundredths(void)
{
    return (uint32_t)(system_figures().loads[1] * 100 >> SI_LOAD_SHIFT);
}

uint64_t hardware_free_memory_mib(void)
{
    struct sysinfo figures = system_figures();
    return (uint64_t)figures.freeram * figures.mem_unit >> 20;
}
