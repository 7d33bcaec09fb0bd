/* Keeping a password that was written into SQL out of the messages that quote it. */
#ifndef WEIR_BASE_PASSWORDS_H
#define WEIR_BASE_PASSWORDS_H

/*
 * Puts stars over that of each URI, and over the value of each option whose name suggests a secret.
 * The text keeps its length, and a ${VARIABLE} stays as it is.
 */
void passwords_blot_out(char *text);

/* The same for the URIs alone. */
void passwords_blot_out_of_uris(char *text);

#endif
