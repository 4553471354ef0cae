/* The programs that run as the user around a task. Call these in the task's own process: they wait. */
#pragma once

#include "slurmstepd/stepd.h"

/* TaskProlog and then --task-prolog. Their lines "export NAME=VALUE", "unset NAME" and "print TEXT" are carried out. */
int task_scripts_run_prologs(const struct stepd *stepd, const struct task *task, struct vector *environment,
                             struct error *err);
void task_scripts_run_epilogs(const struct stepd *stepd, struct vector *environment);

/* What the user's login shell sets; or if it fails, the little that login itself does. */
struct vector task_scripts_login_environment(const struct identity *user);
