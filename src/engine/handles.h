/* What the engine needs of the handles that the application may have left open. */
#ifndef WEIR_ENGINE_HANDLES_H
#define WEIR_ENGINE_HANDLES_H

#include <weir.h>

void statement_free(weir_statement *statement);
void statements_free_of(const weir_session *session);
void appender_free(weir_appender *appender);

#endif
