#include "server/policy.h"

enum {
    MEGABYTE = 1024 * 1024,
    SECOND_MS = 1000,
};

Policy policy_default(void)
{
    Limits limits = {
        .connections = 500,
        .message_bytes = INT64_C(64) * MEGABYTE,
        .backlog_bytes = INT64_C(64) * MEGABYTE,
        .subscription_step_ms = INT64_C(5) * SECOND_MS,
        .login_ms = INT64_C(60) * SECOND_MS,
        .idle_writer_ms = INT64_C(60) * SECOND_MS,
        .idle_transaction_ms = INT64_C(3600) * SECOND_MS,
        .drain_ms = INT64_C(10) * SECOND_MS,
        .keep_alive_ms = INT64_C(15) * SECOND_MS,
    };
    return (Policy){.limits = limits};
}

bool policy_has_password(const Policy *policy)
{
    const char *const *passwords = policy->credentials.passwords;
    return passwords[ROLE_WRITER] != NULL || passwords[ROLE_READER] != NULL;
}

bool policy_has_secret(const Policy *policy)
{
    const char *const *tokens = policy->credentials.tokens;
    return policy_has_password(policy) || tokens[ROLE_WRITER] != NULL ||
           tokens[ROLE_READER] != NULL;
}

/* Past its end, the secret is read at its NUL again and again. */
bool secret_matches(const char *secret, const char *given, size_t length)
{
    if (secret == NULL) {
        return false;
    }
    const volatile char *next = secret;
    unsigned differences = 0;
    for (size_t i = 0; i < length; i++) {
        char expected = *next;
        differences |= (unsigned char)(expected ^ given[i]) | (unsigned)(expected == '\0');
        next += expected != '\0';
    }
    return (differences | (unsigned char)*next) == 0;
}
