/* The few kernel structures that the programs read. libbpf finds each field's true place at load
 * time (CO-RE), so the build needs no kernel's BTF. A name with "___" is another shape of the same
 * structure, in other kernel releases.
 */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define PAGE_BYTES 4096UL
#define VM_EXEC 0x4
#define TASK_DEAD 0x80
#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_FORKNOEXEC 0x40
#define PF_USER_WORKER 0x4000
#define PF_KTHREAD 0x200000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};

struct super_block {
    __u32 s_dev;
};

struct inode {
    struct super_block *i_sb;
    unsigned long i_ino;
    __s64 i_size;
    __u32 i_generation;
    __s64 i_ctime_sec;
    __u32 i_ctime_nsec;
};

struct inode___before_6_11 {
    struct timespec64 __i_ctime;
};

struct inode___before_6_6 {
    struct timespec64 i_ctime;
};

struct file {
    struct inode *f_inode;
};

struct maple_tree {
    void *ma_root;
};

struct maple_range_64 {
    unsigned long pivot[15];
    void *slot[16];
};

struct maple_arange_64 {
    unsigned long pivot[9];
    void *slot[10];
};

typedef struct {
    __u64 ctx_id;
    void *vdso;
} mm_context_t;

struct seqcount {
    unsigned int sequence;
};

typedef struct {
    unsigned long __mm_flags[1];
} mm_flags_t;

struct mm_struct {
    mm_flags_t flags;
    struct maple_tree mm_mt;
    unsigned long start_code;
    unsigned long end_code;
    unsigned long start_stack;
    unsigned long arg_start;
    unsigned long arg_end;
    struct seqcount mm_lock_seq;
    mm_context_t context;
};

struct mm_struct___before_6_14 {
    int mm_lock_seq;
};

struct mm_struct___before_6_18 {
    unsigned long flags;
};

struct vm_area_struct {
    unsigned long vm_start;
    unsigned long vm_end;
    struct mm_struct *vm_mm;
    unsigned long vm_flags;
    unsigned long vm_pgoff;
    struct file *vm_file;
};

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

typedef struct {
    __u32 val;
} kuid_t;

struct cred {
    kuid_t uid;
    kuid_t euid;
};

struct kernfs_node {
    __u64 id;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys_state *parent;
};

struct cgroup {
    struct cgroup_subsys_state self;
    struct kernfs_node *kn;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

enum task_dumpable {
    TASK_DUMPABLE_OWNER = 1,
};

struct task_exec_state {
    enum task_dumpable dumpable;
};

struct uprobe_task {
    unsigned long vaddr;
    unsigned long xol_vaddr;
};

struct list_head {
    struct list_head *next;
};

struct perf_event_context {
    struct list_head event_list;
};

struct rq {
    __u64 clock;
};

struct cfs_rq {
    struct rq *rq;
};

struct sched_entity {
    __u64 sum_exec_runtime;
    struct cfs_rq *cfs_rq;
};

struct sched_info {
    unsigned long long run_delay;
    unsigned long long last_queued;
};

struct task_struct {
    unsigned int __state;
    struct sched_entity se;
    struct sched_info sched_info;
    unsigned int on_cpu; /* unsigned, so that libbpf can narrow it to a byte */
    struct css_set *cgroups;
    unsigned int flags;
    struct mm_struct *mm;
    unsigned int in_execve : 1;
    int pid;
    int tgid;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 start_time;
    const struct cred *real_cred;
    char comm[16];
    __u64 self_exec_id;
    struct task_exec_state *exec_state;
    struct uprobe_task *utask;
    struct perf_event_context *perf_event_ctxp;
};

struct task_struct___before_6_2 {
    struct perf_event_context *perf_event_ctxp[2];
};

struct perf_event_attr {
    __u32 type;
    __u64 config;
    __u64 config1;
};

struct hw_perf_event {
    struct task_struct *target;
    __u64 interrupts;
};

struct perf_event {
    struct list_head event_entry;
    struct perf_event_attr attr;
    struct hw_perf_event hw;
};

struct bpf_perf_event_data_kern {
    void *regs;
    struct perf_event *event;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop
