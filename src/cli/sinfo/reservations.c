#include "cli/sinfo/reservations.h"

#include <stdio.h>

#include "cli/shared/output.h"
#include "common/base/base.h"
#include "common/text/date.h"
#include "common/text/duration.h"
#include "common/wire/policy_messages.h"

#define LINE_FORMAT "%-*s  %8s  %19s  %19s  %11s  %s\n"

int list_reservations(struct client *client, bool no_header)
{
    struct error err = { 0 };
    AUTO(reservation_view_value) struct reservation_view view = { 0 };
    if (client_call(client, &message_reservation_query, NULL, &view, &err) < 0)
        return output_failure("slurm_load_reservations", &err);
    int width = (int)strlen("RESV_NAME");
    VECTOR_EACH (const struct reservation, reservation, &view.reservations)
        width = MAX(width, (int)strlen(reservation->name));
    if (!view.reservations.count && !no_header)
        puts("No reservations in the system");
    else if (!no_header)
        printf(LINE_FORMAT, width, "RESV_NAME", "STATE", "START_TIME", "END_TIME", "DURATION", "NODELIST");
    VECTOR_EACH (const struct reservation, reservation, &view.reservations) {
        AUTO(buffer) struct buffer start = { 0 };
        AUTO(buffer) struct buffer end = { 0 };
        AUTO(buffer) struct buffer duration = { 0 };
        date_display(&start, reservation->start_time, "Unknown");
        date_display(&end, reservation->end_time, "Unknown");
        duration_format_seconds(&duration, reservation->end_time - reservation->start_time, DURATION_FULL);
        printf(LINE_FORMAT, width, reservation->name, reservation->active ? "ACTIVE" : "INACTIVE", start.data, end.data,
               duration.data, string_or(reservation->node_list, "(null)"));
    }
    return 0;
}
