/* What people call a cgroup: its systemd unit, or its container's name. */
#pragma once

#include "tool/proc.h"

/* It is made in `proc`'s arena. For any other cgroup, it is the path. */
const char *cgroup_title(struct proc proc, const struct cgroup *cgroup);
