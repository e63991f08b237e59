/* The variables that the sampler shares with the programs of single recordings. */
#pragma once

#include "bpf/kernel.h"
#include "bpf/records.h"

volatile Shared shared SEC(".data.shared");
