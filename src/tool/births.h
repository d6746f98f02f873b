/*
 * The kernel's word of every process that a target starts, which finds the orphans that a walk of
 * /proc does not. It takes an inherited event for each thread and CPU, and so slows each fork.
 */
#pragma once

#include "tool/process_tree.h"

size_t births_descriptors(struct machine *machine, const struct target *target);
/* Adds its descriptors to the group's. Where the kernel refuses, it tells of no births. */
struct births *births_open(struct tool_group *group);
/* Add to the process tree those that were born since the last call. */
void births_deliver(struct births *births, struct process_tree *tree);
