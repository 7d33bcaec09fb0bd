/* The files that are built into the binary: the console, and the demo. See cmake/console.cmake. */
#ifndef WEIR_SERVER_HTTP_ASSETS_H
#define WEIR_SERVER_HTTP_ASSETS_H

/* All are text, and end in a NUL. */
typedef struct Asset {
    const char *name;
    const char *text;
} Asset;

/* Up to one without a name. */
extern const Asset ASSETS[];

/* NULL if there is none of that name. */
const char *asset_text(const char *name);

#endif
