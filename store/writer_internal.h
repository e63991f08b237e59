/* What retention needs of the always-on profile's writer. */
#pragma once

#include "store/recording_writer.h"
#include "store/session.h"

/* Writes all that has gathered, and ends the session. */
bool recording_writer_commit(RecordingWriter *writer, Session *session, int64_t now_ns,
                             GError **error);

/* How much the store may still grow, and how large a tree may. Once a flush would need more room,
 * further samples are stored as "[other]", by unit. */
void recording_writer_set_room(RecordingWriter *writer, int64_t room_bytes, uint32_t tree_nodes);

/* Adds no more stacks to that tree. False if samples that wait refer to it. */
bool recording_writer_leave_tree(RecordingWriter *writer, int64_t tree_id);
