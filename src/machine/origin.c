#include <stdio.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/machine.h"

/* Only the first CPU's lines are read: the kernel is slow to write those of hundreds. */
static void read_cpu_name(struct machine *machine)
{
	FILE *file = fopen(file_join(machine->arena, machine->procfs, "cpuinfo"), "re");
	const char *name = NULL;
	char line[256];

	while (file && !name && fgets(line, sizeof(line), file) && *line != '\n')
		if (starts_with(line, "model name"))
			name = strchr(line, ':');
	if (file)
		fclose(file);
	if (name)
		machine_add_file(machine, "host/cpu_name",
				 text_trim(machine->arena, name + 1, strlen(name + 1)));
}

static void read_date(struct machine *machine)
{
	time_t now = time(NULL);
	struct tm parts;
	char text[32];

	if (gmtime_r(&now, &parts) && strftime(text, sizeof(text), "%Y-%m-%d %H:%M UTC", &parts))
		machine_add_file(machine, "host/date", text_copy(machine->arena, text));
}

struct origin_of_run machine_origin(struct machine *machine)
{
	if (machine->procfs && !machine_read(machine, "host/date")) {
		read_date(machine);
		if (!machine->cpuid_forced)
			read_cpu_name(machine);
	}
	return (struct origin_of_run){ .host = machine_read(machine, "proc/sys/kernel/hostname"),
				       .kernel = machine_read(machine, "proc/sys/kernel/osrelease"),
				       .cpu_name = machine_read(machine, "host/cpu_name"),
				       .date = machine_read(machine, "host/date") };
}
