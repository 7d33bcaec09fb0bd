/* The server's passwords and tokens, and keeping them from its clients. */
#ifndef WEIR_CLI_SERVE_SECRETS_H
#define WEIR_CLI_SERVE_SECRETS_H

#include "cli/serve_options.h"

/* From their files, or else from the environment, which then loses them: SQL can read it. */
bool secrets_load(Credentials *credentials, const Credentials *paths, Arena *arena, Error *error);

/* Refuses --allow-files if clients could then read a secret, or change what the server trusts. */
bool secrets_check_shared_folder(const ServeOptions *options, Error *error);

#endif
