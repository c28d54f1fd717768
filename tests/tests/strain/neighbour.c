/* An extension that runs the SQL in neighbour.before_commit as a transaction commits. */

#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

static char *sql;

static void on_event(XactEvent event, void *unused) {
    (void) unused;
    if (event != XACT_EVENT_PRE_COMMIT || sql[0] == '\0')
        return;
    PushActiveSnapshot(GetTransactionSnapshot());
    SPI_connect();
    SPI_execute(sql, false, 0);
    SPI_finish();
    PopActiveSnapshot();
}

void _PG_init(void) {
    DefineCustomStringVariable("neighbour.before_commit", "SQL to run at commit", NULL, &sql, "",
                               PGC_USERSET, 0, NULL, NULL, NULL);
    RegisterXactCallback(on_event, NULL);
}
