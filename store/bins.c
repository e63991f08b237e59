#include "store/bins.h"

#define SLICE_ROWS 4000
/* What finding a bin and closing it costs, counted in rows. */
#define BIN_COST_ROWS 100

/* Widest first, so that a late merge rewrites a row once. Each width divides the one before. */
static const struct {
    int64_t age_ns;
    int64_t span_ns;
} widths[] = {
    {24 * 3600 * NS_PER_SECOND, 3600 * NS_PER_SECOND},
    {RECENT_NS, 60 * NS_PER_SECOND},
};

bool bin_find(Session *session, const char *name, Values values, Bin *bin)
{
    int64_t columns[4] = {0};
    bool found = session_row(session, name, values, columns, G_N_ELEMENTS(columns));
    *bin = (Bin){columns[0], columns[1], columns[2], columns[3]};
    return found;
}

GArray *bin_read(Session *session, const Total *after, int64_t limit)
{
    return session_rows(session, "read_bin",
                        VALUES(sql_number(after->time_ns), sql_number(after->stack),
                               sql_number(after->thread), sql_number(after->state),
                               sql_number(limit)),
                        sizeof(Total));
}

void total_delete(const Total *total, Session *session)
{
    session_run(session, "delete_total",
                VALUES(sql_number(total->time_ns), sql_number(total->stack),
                       sql_number(total->thread), sql_number(total->state)));
}

/* Takes the bin's first rows out of the store, and their samples off the bin's count. */
static GArray *take_rows(Session *session, const Bin *bin, int64_t limit, Total *sum)
{
    Total start = total_before(bin->time_ns);
    GArray *rows = bin_read(session, &start, limit);
    for (guint i = 0; i < rows->len; i++) {
        const Total *row = &g_array_index(rows, Total, i);
        total_delete(row, session);
        sum->count += row->count;
        sum->extra_ns += row->extra_ns;
    }
    session_run(session, "drain_bin",
                VALUES(sql_number(bin->time_ns), sql_number(sum->count), sql_number(rows->len)));
    return rows;
}

/* The first bin of a wider one stays where it is. */
static int64_t widen(Session *session, const Bin *bin, int64_t span_ns, int64_t limit)
{
    Value time = sql_number(bin->time_ns);
    int64_t rows =
        session_run(session, "widen_totals", VALUES(time, sql_number(span_ns), sql_number(limit)));
    if (rows < limit)
        session_run(session, "widen_bin", VALUES(time, sql_number(span_ns)));
    return rows;
}

static int64_t merge(Session *session, const Bin *bin, int64_t span_ns, int64_t limit)
{
    int64_t start_ns = bin_start_ns(bin->time_ns, span_ns);
    if (start_ns == bin->time_ns)
        return widen(session, bin, span_ns, limit);

    Total sum = {0};
    g_autoptr(GArray) rows = take_rows(session, bin, limit, &sum);
    for (guint i = 0; i < rows->len; i++) {
        Total *row = &g_array_index(rows, Total, i);
        row->time_ns = start_ns;
        row->span_ns = span_ns;
        total_write(row, session);
    }
    Value none = sql_number(0);
    session_run(session, "add_bin",
                VALUES(sql_number(start_ns), sql_number(span_ns), sql_number(rows->len),
                       sql_number(sum.count), none, none, none));
    if (rows->len < limit) {
        session_run(session, "move_bin_counts",
                    VALUES(sql_number(bin->time_ns), sql_number(start_ns)));
        session_run(session, "delete_bin", VALUES(sql_number(bin->time_ns)));
    }
    return rows->len;
}

bool bins_merge_slice(Session *session, int64_t now_ns)
{
    int64_t left = SLICE_ROWS;
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
        int64_t span_ns = widths[i].span_ns;
        Value due = sql_number(bin_start_ns(now_ns - widths[i].age_ns, span_ns));
        Bin bin = {.time_ns = INT64_MIN};
        while (left > 0 &&
               bin_find(session, "narrow_bin",
                        VALUES(sql_number(bin.time_ns), due, sql_number(span_ns)), &bin))
            left -= merge(session, &bin, span_ns, left) + BIN_COST_ROWS;
    }
    if (left < SLICE_ROWS)
        session_run(session, "set_start", NO_VALUES);
    return left < SLICE_ROWS;
}

int64_t bins_delete_slice(Session *session, int64_t limit_ns)
{
    Bin bin;
    if (!bin_find(session, "oldest_bin", NO_VALUES, &bin) || bin.time_ns + bin.span_ns > limit_ns)
        return 0;
    Total sum = {0};
    g_autoptr(GArray) rows = take_rows(session, &bin, SLICE_ROWS, &sum);
    session_run(session, "subtract_totals",
                VALUES(sql_number(sum.count), sql_number(sum.extra_ns)));
    if (rows->len == SLICE_ROWS)
        return rows->len;
    session_run(session, "subtract_bin_counts", VALUES(sql_number(bin.time_ns)));
    session_run(session, "delete_bin", VALUES(sql_number(bin.time_ns)));
    session_run(session, "set_start", NO_VALUES);
    return rows->len + 1;
}
