/* What retention needs of the always-on profile's writer. */
#pragma once

#include "store/recording_writer.h"
#include "store/session.h"

/* Writes all that has gathered, and ends the session. */
bool recording_writer_commit(RecordingWriter *writer, Session *session, int64_t now_ns,
                             GError **error);
