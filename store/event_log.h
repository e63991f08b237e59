/* A recording's probes and events, between the writer and the catalog's log of waiting rows. */
#pragma once

#include "store/catalog.h"
#include "store/event_writer.h"

typedef struct EventLog EventLog;

/* `catalog` outlives it. */
EventLog *event_log_new(Catalog *catalog);
void event_log_free(EventLog *log);

uint32_t event_log_add_probe(EventLog *log, const ProbeSite *site, const char *module);
void event_log_set_hits(EventLog *log, uint32_t probe, uint64_t hits, int64_t cost_each_ns);

/* Without room, the event is only counted, and leaves a gap in its thread. */
void event_log_add(EventLog *log, const ProbeEvent *event, bool has_room);

/* Comes after catalog_write(). Call event_log_committed() if the session then ends well. */
void event_log_write(const EventLog *log, Session *session);
void event_log_committed(EventLog *log);
