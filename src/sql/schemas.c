#include "sql/schemas.h"

#include <string.h>

#include "sql/qualified.h"
#include "sql/unsupported.h"

static const char SYSTEM_SCRIPT_NAME[] = "built-in";

static const struct {
    const char *name;
    const char *keyword;
} SCHEMAS[SCHEMA_COUNT] = {
    [SCHEMA_CATALOG] = {"pg_catalog", "PG_CATALOG"},
    [SCHEMA_INFORMATION] = {"information_schema", "INFORMATION_SCHEMA"},
    [SCHEMA_PUBLIC] = {"public", "PUBLIC"},
};

const char *schema_name(Schema schema)
{
    return SCHEMAS[schema].name;
}

Schema schema_take_prefix(const char **name)
{
    for (Schema schema = 0; schema < SCHEMA_PUBLIC; schema++) {
        size_t length = strlen(SCHEMAS[schema].name);
        if (strncmp(*name, SCHEMAS[schema].name, length) == 0 && (*name)[length] == '.') {
            *name += length + 1;
            return schema;
        }
    }
    return SCHEMA_PUBLIC;
}

Script system_script(const char *text)
{
    return (Script){SYSTEM_SCRIPT_NAME, text, strlen(text), .first_line = 1};
}

bool script_is_system(const Script *script)
{
    return script != NULL && script->name == SYSTEM_SCRIPT_NAME;
}

bool parser_at_schema(const Parser *parser, Schema schema)
{
    return token_is(parser->next, ".") && (parser_at(parser, SCHEMAS[schema].keyword) ||
                                           parser_at_quoted(parser, SCHEMAS[schema].name));
}

Schema parser_accept_schema(Parser *parser)
{
    for (Schema schema = 0; schema < SCHEMA_COUNT; schema++) {
        if (parser_at_schema(parser, schema)) {
            parser_accept(parser, "name .");
            return schema;
        }
    }
    return SCHEMA_COUNT;
}

bool refuse_unknown_schema(Parser *parser)
{
    return report_unsupported(parser, "a schema other than public", "leave the schema out");
}
