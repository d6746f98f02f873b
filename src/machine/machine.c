#include "machine/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
	MAX_KERNEL_FILE = 16 << 20
};

/* In `by_path`, for a file that was tried and could not be read. */
static const char missing[] = "";

static const char *environment(struct arena *arena, const char *name, const char *otherwise)
{
	const char *value = secure_getenv(name);

	return value && *value ? text_copy(arena, value) : otherwise;
}

static const char *read_for_arch(void *machine, const char *path)
{
	return machine_read(machine, "%s", path);
}

const char *machine_cpuid_of(struct machine *machine, int cpu)
{
	const char *id = NULL;

	if (machine->sysfs && !machine->cpuid_forced)
		id = host_cpuid(machine->arena, cpu, read_for_arch, machine);
	return or_else(id, machine->cpuid);
}

struct machine *machine_of_host(struct arena *arena)
{
	struct machine *machine = NEW(arena, struct machine);

	machine->arena = arena;
	machine->sysfs = environment(arena, "SYSFS_PATH", "/sys");
	machine->procfs = environment(arena, "PROCFS_PATH", "/proc");
	machine->cpuid = environment(arena, "PERF_CPUID", NULL);
	machine->cpuid_forced = machine->cpuid;
	machine->cpuid = machine_cpuid_of(machine, 0);
	if (!machine->cpuid) /* CPU 0 may be offline */
		machine->cpuid = machine_cpuid_of(machine, machine_online(machine).at[0]);
	machine->cpuid = or_else(machine->cpuid, "unknown");
	machine->arch = arch_of_cpuid(machine->cpuid);
	return machine;
}

struct machine *machine_empty(struct arena *arena, const char *cpuid)
{
	struct machine machine = { .arena = arena, .cpuid = cpuid, .arch = arch_of_cpuid(cpuid) };

	return CLONE(arena, &machine);
}

void machine_add_file(struct machine *machine, const char *path, const char *text)
{
	map_put(machine->arena, &machine->by_path, path, text);
	PUSH(machine->arena, machine->files, { .path = path, .text = text });
}

/* False if the path is not one of the host's: the machine is a saved one, or it is "host/...". */
static bool real_path(const struct machine *machine, const char *path, char real[PATH_MAX])
{
	const char *root = NULL, *rest = strchr(path, '/');

	if (machine->tracefs && starts_with(path, TRACEFS "/")) {
		root = machine->tracefs;
		rest = path + strlen(TRACEFS);
	} else if (starts_with(path, "sys/")) {
		root = machine->sysfs;
	} else if (starts_with(path, "proc/")) {
		root = machine->procfs;
	}
	if (!root)
		return false;
	return snprintf(real, PATH_MAX, "%s%s", root, rest) < PATH_MAX;
}

PRINTF(2, 0) static const char *read_file(struct machine *machine, const char *format, va_list args)
{
	char path[PATH_MAX], real[PATH_MAX];
	const char *text;
	size_t size;

	vsnprintf(path, sizeof(path), format, args);
	text = map_get(&machine->by_path, path);
	if (text)
		return text == missing ? NULL : text;
	if (!real_path(machine, path, real))
		return NULL;
	text = file_read(machine->arena, real, MAX_KERNEL_FILE, &size);
	if (!text) {
		map_put(machine->arena, &machine->by_path, text_copy(machine->arena, path),
			missing);
		return NULL;
	}
	text = text_trim(machine->arena, text, size);
	machine_add_file(machine, text_copy(machine->arena, path), text);
	return text;
}

const char *machine_read(struct machine *machine, const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = read_file(machine, format, args);
	va_end(args);
	return text;
}

long machine_number(struct machine *machine, long otherwise, const char *format, ...)
{
	const char *text;
	uint64_t value;
	va_list args;
	bool negative;

	va_start(args, format);
	text = read_file(machine, format, args);
	va_end(args);
	if (!text)
		return otherwise;
	negative = *text == '-';
	if (!parse_u64(negative ? text + 1 : text, &value) || value > LONG_MAX)
		return otherwise;
	return negative ? -(long)value : (long)value;
}

static strings list_saved(struct machine *machine, const char *folder)
{
	size_t length = strlen(folder);
	struct map seen = { 0 };
	strings names = { 0 };

	EACH(file, machine->files) {
		const char *name;

		if (strncmp(file->path, folder, length) != 0 || file->path[length] != '/')
			continue;
		name = file->path + length + 1;
		name = arena_text(machine->arena, name, strcspn(name, "/"));
		if (map_add(machine->arena, &seen, name))
			PUSH(machine->arena, names, name);
	}
	SORT(machine->arena, names, compare_strings);
	return names;
}

strings machine_list(struct machine *machine, const char *format, ...)
{
	char path[PATH_MAX], real[PATH_MAX];
	strings names;
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (!real_path(machine, path, real))
		return list_saved(machine, path);
	if (!file_list(machine->arena, real, &names))
		return (strings){ 0 };
	return names;
}

bool machine_mount_tracefs(struct machine *machine)
{
	/* These are of linux/mount.h, which clashes with libc's headers. */
	enum {
		CLOSE_ON_EXEC = 1,
		COMMAND_CREATE = 6
	};
	int context, mount = -1;

	if (!same(machine->sysfs, "/sys")) /* another root stands for another machine */
		return false;
	context = (int)syscall(SYS_fsopen, "tracefs", (long)CLOSE_ON_EXEC);
	if (context < 0)
		return false;
	if (!syscall(SYS_fsconfig, (long)context, (long)COMMAND_CREATE, NULL, NULL, 0L))
		mount = (int)syscall(SYS_fsmount, (long)context, (long)CLOSE_ON_EXEC, 0L);
	close(context);
	if (arena_own_fd(machine->arena, mount) < 0)
		return false;
	machine->tracefs = arena_printf(machine->arena, "/proc/self/fd/%d", mount);
	return true;
}

bool machine_watchdog_on(struct machine *machine)
{
	return machine_number(machine, 0, "proc/sys/kernel/nmi_watchdog") > 0;
}

long machine_paranoia(struct machine *machine)
{
	return machine_number(machine, 2, "proc/sys/kernel/perf_event_paranoid");
}

bool machine_kernel_is_before(struct machine *machine, unsigned major, unsigned minor)
{
	const char *release = machine_read(machine, "proc/sys/kernel/osrelease");
	uint64_t its_major, its_minor;
	const char *dot = release ? scan_u64(release, &its_major) : NULL;

	if (!dot || *dot != '.' || !scan_u64(dot + 1, &its_minor))
		return false;
	return its_major < major || (its_major == major && its_minor < minor);
}

/* Such as "model name : Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz". 0 if it has none. */
static uint64_t frequency_in_model_name(struct machine *machine)
{
	const char *text = strstr(or_else(machine_read(machine, "proc/cpuinfo"), ""), "model name");
	double gigahertz;

	if (!text)
		return 0;
	text += strcspn(text, "@\n");
	if (*text != '@')
		return 0;
	text += starts_with(text, "@ ") ? 2 : 1;
	if (!starts_with(scan_double(text, &gigahertz), "GHz"))
		return 0;
	if (!(gigahertz > 0 && gigahertz < 100))
		return 0;
	return (uint64_t)(gigahertz * 1e9 + 0.5);
}

uint64_t machine_tsc_frequency(struct machine *machine)
{
	long known = machine_number(machine, -1, "host/tsc_frequency");
	uint64_t hertz = 0;

	if (known >= 0)
		return (uint64_t)known;
	if (!name_starts_with(machine->cpuid, "GenuineIntel"))
		return 0;
	/* The processor we run on says nothing of one that PERF_CPUID names. */
	if (machine->sysfs && !machine->cpuid_forced)
		hertz = host_tsc_frequency();
	if (!hertz)
		hertz = frequency_in_model_name(machine);
	machine_add_file(machine, "host/tsc_frequency",
			 arena_printf(machine->arena, "%llu", (unsigned long long)hertz));
	return hertz;
}
