/* A program that the daemon runs by hand, to have the kernel name one of its own addresses. */
#pragma once

#include "bpf/kernel.h"
#include "bpf/records.h"

SEC("syscall")
int name_address(KernelName *request)
{
    static const char format[] = "%pS";
    __u64 pointer = request->pointer;
    __u64 text[sizeof request->text / 8] = {0};
    bpf_snprintf((char *)text, sizeof text, format, &pointer, sizeof pointer);
#pragma unroll
    for (__u32 i = 0; i < sizeof text / 8; i++)
        ((volatile __u64 *)request->text)[i] = text[i];
    return 0;
}
