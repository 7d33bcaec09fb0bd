/* The events by which a watched statement's result is shown. docs/http.md has their members. */
#ifndef WEIR_SERVER_HTTP_FRAMES_H
#define WEIR_SERVER_HTTP_FRAMES_H

#include "base/buffer.h"
#include "weir.h"

void frames_write_head(Buffer *events, const weir_result *result, const weir_frame *first,
                       weir_string sql);
void frames_write(Buffer *events, const weir_result *result, const weir_frame *frame);

#endif
