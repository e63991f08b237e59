/* Whether this kernel and these rights let profd sample, said with the remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"
#define THROTTLING_MESSAGE                                                                         \
    "the kernel held the rate down, so there are fewer samples, though times are right; raise "    \
    "the "                                                                                         \
    "sysctl kernel.perf_event_max_sample_rate"

bool kernel_check(bool allow_unsafe_kernel, GError **error);

/* The same without the rights. */
bool kernel_check_features(bool allow_unsafe_kernel, GError **error);

/* `release` and `version` are uname's. */
bool kernel_check_release(const char *release, const char *version, bool allow_unsafe_kernel,
                          GError **error);

/* kernel.perf_event_max_sample_rate, which the kernel lowers when samples take it too long. */
uint32_t kernel_max_frequency_hz(void);
bool kernel_check_frequency(uint32_t frequency_hz, GError **error);
