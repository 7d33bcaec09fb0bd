/* Tells a CSV file's separator and header, and names its columns. */
#ifndef WEIR_FORMAT_CSV_LAYOUT_H
#define WEIR_FORMAT_CSV_LAYOUT_H

#include "format/layout.h"

/* Completes `layout`. `lines` are the head's from `layout->start` on, and not all blank. */
Detection csv_layout_detect(const Head *head, Lines lines, FieldList declared, Arena *arena,
                            Layout *layout, Error *error);

#endif
