#include "sql/keywords.h"

#include <string.h>

/* Each word stands between two spaces. */
static const char reserved_words[] =
    " ALL ANALYSE ANALYZE AND ANY ARRAY AS ASC ASYMMETRIC AUTHORIZATION BINARY BOTH CASE CAST "
    "CHECK COLLATE COLLATION COLUMN CONCURRENTLY CONSTRAINT CREATE CROSS CURRENT_CATALOG "
    "CURRENT_DATE CURRENT_ROLE CURRENT_SCHEMA CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER "
    "DEFAULT DEFERRABLE DESC DISTINCT DO ELSE END EXCEPT FALSE FETCH FOR FOREIGN FREEZE FROM "
    "FULL GRANT GROUP HAVING ILIKE IN INITIALLY INNER INTERSECT INTO IS ISNULL JOIN LATERAL "
    "LEADING LEFT LIKE LIMIT LOCALTIME LOCALTIMESTAMP NATURAL NOT NOTNULL NULL OFFSET ON ONLY "
    "OR ORDER OUTER OVERLAPS PLACING PRIMARY REFERENCES RETURNING RIGHT SELECT SESSION_USER "
    "SIMILAR SOME SYMMETRIC TABLE TABLESAMPLE THEN TO TRAILING TRUE UNION UNIQUE USER USING "
    "VARIADIC VERBOSE WHEN WHERE WINDOW WITH ";

/* After an expression these could continue it, as in INTERVAL '1' DAY. */
static const char words_that_need_as[] =
    " CHAR CHARACTER DAY FILTER HOUR MINUTE MONTH OVER PRECISION SECOND VARYING WITHIN WITHOUT "
    "YEAR ";

static bool is_among(Token token, const char *words)
{
    char spaced[32] = " ";
    if (token.kind != TOKEN_WORD || token.length > sizeof spaced - sizeof "  ") {
        return false;
    }
    for (size_t i = 0; i < token.length; i++) {
        spaced[1 + i] = ascii_upper(token.start[i]);
    }
    spaced[1 + token.length] = ' ';
    return strstr(words, spaced) != NULL;
}

const char *sql_reserved_words(void)
{
    return reserved_words;
}

bool token_is_name(Token token)
{
    return token.kind == TOKEN_QUOTED_NAME ||
           (token.kind == TOKEN_WORD && !is_among(token, reserved_words));
}

bool token_is_bare_label(Token token)
{
    return token_is_name(token) && !is_among(token, words_that_need_as);
}
