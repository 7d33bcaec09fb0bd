/* Tells from a file's start what has to be taken off it before its records can be read. */
#ifndef WEIR_FORMAT_UNWRAP_WRAPPING_H
#define WEIR_FORMAT_UNWRAP_WRAPPING_H

#include "format/layout.h"

/* DETECTION_WRAPPED, DETECTION_NEEDS_MORE, or DETECTION_DONE if there is nothing. */
Detection detect_compression(const Head *head, Wrapping *wrapping);

/* The same for all that can lie between text and its lines. */
Detection detect_text_wrapping(const Head *head, const FormatOptions *options, Wrapping *wrapping);

/* Where the content leaves open whether a file is one JSON document, its name may tell. */
bool is_named_as_json(const char *file);

/* Of UTF-8's byte order mark, or 0 if the head has none. */
size_t head_mark_length(const Head *head);

#endif
