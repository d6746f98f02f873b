libhwmetric(3)

# NAME

libhwmetric - hardware metrics for a piece of code

# SYNOPSIS

*#include <hwmetric.h>*

Build with *pkg-config --cflags --libs hwmetric*. The header declares and
describes each function and structure.

# DESCRIPTION

*hwmetric_open*(), *hwmetric_start*(), *hwmetric_stop*(), *hwmetric_read*(), *hwmetric_get*(), *hwmetric_get_note*(), *hwmetric_close*()
	A handle counts the thread that opened it. Starting counts from zero.

*hwmetric_regions_open*(), *hwmetric_begin*(), *hwmetric_end*(), *hwmetric_regions_read*(), *hwmetric_regions_note*(), *hwmetric_regions_close*()
	Named regions may nest, and may be entered on any thread. A region's values
	are over all its calls and threads, and include the regions inside it.

*hwmetric_list*()
	Gives each event, metric and group of the catalog.

*hwmetric_evaluate*()
	Works out metrics from counts that the caller brings.

*hwmetric_version*()
	The library's version.

A value is a number, or has a _reason_ that says why there is none. A number may have a _note_, which says why if _in_doubt_ is set. Each comes with a code that stays the same when the words change. A metric's _common_name_, if it has one, is its name on every CPU. An estimate has a 95% interval from _low_ to _high_; for an exact value they are NaN.

The library never prints, exits or installs a signal handler. Separate handles
are safe on separate threads. In the child after *fork*(2), a call that would use
the parent's counters fails, and closing does nothing; the child may open its own.

# RETURN VALUE

A function that fails returns NULL or -1, and puts a message in its _error_
argument unless that is NULL.

# EXAMPLE

```
struct hwmetric_options options = { sizeof(options), .metrics = "ipc" };
struct hwmetric_error error;
struct hwmetric *handle = hwmetric_open(&options, &error);
const struct hwmetric_value *value;

if (!handle)
	errx(1, "%s", error.message);
hwmetric_start(handle, NULL);
work();
hwmetric_stop(handle, NULL);
hwmetric_read(handle, NULL);
value = hwmetric_get(handle, 0);
if (!value->reason)
	printf("%s %.2f\\n", value->name, value->value);
hwmetric_close(handle);
```

# SEE ALSO

*hwmetric*(1)
