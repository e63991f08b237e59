/* The messages between the worker and its client.
 *
 * The client sends one request, with the file as its descriptor, and waits. The worker may ask for
 * debug files, and then answers with WORKER_DONE or WORKER_FAILED. It keeps nothing that a request
 * does not bring again, so it can be replaced at any time.
 */
#pragma once

typedef enum {
    WORKER_DESCRIBE,  /* WORKER_REQUEST_TYPE; gives WORKER_DESCRIPTION_TYPE */
    WORKER_TABLE,     /* WORKER_REQUEST_TYPE; gives the bytes of an unwind table */
    WORKER_SYMBOLIZE, /* WORKER_REQUEST_TYPE; gives what symbols_encode() makes */
    WORKER_OPEN,      /* from the worker: "ay", a path */
    WORKER_FILE,      /* the answer to that: a descriptor, or none */
    WORKER_DONE,      /* the result, as a sealed memfd */
    WORKER_FAILED,    /* "ay", the reason */
    WORKER_CODE,   /* WORKER_REQUEST_TYPE with one address; gives what function_code_pack() makes */
    WORKER_LINKS,  /* WORKER_REQUEST_TYPE; gives what links_encode() makes */
    WORKER_PLACES, /* WORKER_REQUEST_TYPE with a question; gives what place_answer_encode() makes */
} WorkerMessage;

typedef enum {
    FORMAT_ELF,
    FORMAT_KALLSYMS,
    FORMAT_PERF_MAP,
} FileFormat;

/* The file's key, format and path; each address with its role; perhaps a question. */
#define WORKER_REQUEST_TYPE "(tuaya(tu)mv)"

/* Whether it is in its format at all; build id; identity; each code segment's offset, size and
 * address. */
#define WORKER_DESCRIPTION_TYPE "(bssa(ttt))"

enum {
    WORKER_MAX_ADDRESSES = 2048,
    WORKER_MAX_RESULT_BYTES = 256 << 20,
};
